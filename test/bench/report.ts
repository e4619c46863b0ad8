export const median = (values) => percentile(values, 50);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const percentile = (values, rank) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * rank) / 100))];

/** `--trial` runs one round of each, which shows that a group works and measures nothing. */
export const rounds = (count) => (process.argv.includes('--trial') ? 1 : count);

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

const format = (value, unit) => `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${unit}`;

/** A figure as a ratio to its baseline. It may have no target. */
export function ratio(figure, unit, ours, baseline, { atMost = Infinity, atLeast = 0 } = {}) {
  const times = ours / baseline;
  return {
    figure,
    ours: format(ours, unit),
    baseline: format(baseline, unit),
    result: `${times.toFixed(2)}×`,
    target: atLeast > 0 ? `at least ${atLeast}×` : atMost < Infinity ? `at most ${atMost}×` : '',
    met: times <= atMost && times >= atLeast,
  };
}

/** A figure with a limit of its own, counted from the baseline where there is one. */
export function bounded(figure, unit, ours, baseline, atMost) {
  const value = ours - (baseline ?? 0);
  const more = baseline === undefined ? '' : ' more';
  return {
    figure,
    ours: format(ours, unit),
    baseline: baseline === undefined ? '' : format(baseline, unit),
    result: more && format(value, unit) + more,
    target: `at most ${format(atMost, unit)}${more}`,
    met: value <= atMost,
  };
}

export const tableRow = ({ figure, ours, baseline, result, target, met }) =>
  `| ${[figure, ours, baseline, result, target, met ? target && 'met' : 'MISSED'].join(' | ')} |`;
