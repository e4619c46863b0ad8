import { inWorld } from './hostWorld';
import { until } from './wait';

export const BY_KEYBOARD = { settings: { usePlugin: false } };

/** For a test's title. */
export const nameOfCli = (cli) => (cli === 'old' ? '2.1.200 @slow' : 'the current CLI');

/**
 * One test for each way of reaching Claude. `test` gets the world, and `start` and `startLimited` that use that way.
 * `alsoOld` adds 2.1.200, which loads no plugin.
 */
export function underBothDrivers(name, { alsoOld, ...worldOptions }, test) {
  const ways = [
    ['by the plugin', true, 'current'],
    ['by keyboard @slow', false, 'current'],
    ...(alsoOld ? [[`by keyboard on ${nameOfCli('old')}`, false, 'old']] : []),
  ];
  for (const [way, linked, cli] of ways) {
    it(
      `${name}, ${way}`,
      inWorld(worldOptions, (world) => {
        const optionsOf = (options) => ({ cli, ...options, settings: { usePlugin: linked, ...options?.settings } });
        const usesIt = (tab) => until(() => tab.view.linked === linked);
        const start = async (options) => {
          const tab = await world.start(optionsOf(options));
          await usesIt(tab);
          return tab;
        };
        const startLimited = async (options) => {
          const limited = await world.startLimited(optionsOf(options));
          await usesIt(limited.tab);
          return limited;
        };
        return test(world, { start, startLimited, linked, cli, settings: optionsOf().settings });
      }),
    );
  }
}

/** Waits until the prompt holds exactly this text, on rows that do not wrap. */
export const promptHolds = (tab, text) =>
  until(() => [...tab.text().matchAll(/─\n❯ ?([^─]*)\n─/g)].at(-1)[1].replaceAll('\n  ', '\n') === text);
