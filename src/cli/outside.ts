// Run by the installed plugin, with the environment of the user's `claude`: gives that session a host, and exits.
import { environmentForClaude } from '../claude/environment';
import { takeoverEnvironment } from '../claude/takeover';
import { readLink } from '../sessions/link/files';
import { SessionManager } from '../sessions/manager';
import { readVariables } from './options';

async function main(link: string): Promise<number> {
  const state = readLink(link);
  if (!state) return 1;
  const env = takeoverEnvironment(environmentForClaude(process.env));
  const { overrides, problems } = readVariables(env);
  const manager = new SessionManager({
    dist: __dirname,
    environment: () => Promise.resolve(env),
    warnings: problems,
  });
  return (await manager.hostLink(state, overrides)).ok ? 0 : 1;
}

void main(process.argv[2] ?? '').then(
  (code) => process.exit(code),
  () => process.exit(1),
);
