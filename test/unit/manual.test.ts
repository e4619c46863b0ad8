import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../support/profile';

const pages = ['README.md', ...fs.readdirSync(`${ROOT}/docs`).map((name) => `docs/${name}`)];
const read = (page) => fs.readFileSync(path.resolve(ROOT, page), 'utf8');
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it('has no link that leads nowhere', () => {
    const broken = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)]
        .filter(([, file, anchor]) => {
          const target = file ? path.resolve(ROOT, path.dirname(page), file) : page;
          return (file && !fs.existsSync(target)) || (anchor && !anchorsOf(target).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });

  it('is listed whole in the README', () => {
    assert.deepEqual(
      pages.slice(1).filter((page) => !read('README.md').includes(`(${page})`)),
      [],
    );
  });
});
