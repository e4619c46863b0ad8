import assert from 'node:assert/strict';
import fs from 'node:fs';
import { underBothDrivers } from '../../support/drivers';

describe('a prompt that Claude Code would complete', () => {
  underBothDrivers('arrives as it was written', { alsoOld: true }, async (world, { start, linked }) => {
    const name = 'review-everything-that-has-changed';
    fs.mkdirSync(`${world.project}/.claude/commands`, { recursive: true });
    fs.writeFileSync(`${world.project}/.claude/commands/${name}.md`, 'Review $ARGUMENTS.');
    fs.writeFileSync(`${world.project}/${name}.txt`, 'the word is quince');
    const withTab = 'Add @types/node to\n\tthe list';
    const tab = await start();
    tab.queue(`/${name} the parser`, `@${name}.txt is slow`, withTab);
    await tab.told('queue-finished');
    const [command, mention, last] = world.api.prompts;
    assert.match(JSON.stringify(command.body.messages), /Review the parser\./);
    assert.match(JSON.stringify(mention.body.messages), /changed\.txt is slow/);
    assert.match(JSON.stringify(mention.body.messages), /the word is quince/);
    assert.equal(last.text, linked ? withTab : withTab.replace('\t', '    '));
  });
});
