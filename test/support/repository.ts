import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const IDENTITY = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];

/** A new git repository in `root`, with no commit yet. */
export function repositoryAt(root) {
  fs.mkdirSync(root, { recursive: true });
  const checkout = checkoutAt(root);
  checkout.git('init');
  return checkout;
}

export function checkoutAt(root) {
  const git = (...args) => execFileSync('git', [...IDENTITY, ...args], { cwd: root, encoding: 'utf8', stdio: 'pipe' });
  const write = (name, text = name) => {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  };
  const commit = (subject, ...names) => {
    git('add', '--', ...names);
    git('commit', '-m', subject);
  };
  return { root, git, write, commit };
}
