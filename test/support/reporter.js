// Mocha's usual output, and a line of counts for scripts/test.js to add up.
const fs = require('node:fs');
const { reporters } = require('mocha');

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => fs.appendFileSync(process.env.TEST_COUNTS, `${JSON.stringify(runner.stats)}\n`));
  }
};
