import MarkdownIt from 'markdown-it';
import type { Message } from '../../claude/files/answers';
import {
  byUrgency,
  type Batch,
  type Page,
  type PageOptions,
  type ReportedTask,
  type TaskRow,
  type Remark,
} from '../../core/tasks/report';
import { asPlainText } from '../../core/text';
import { formatDuration } from '../../core/time/durations';
import { formatTime } from '../../core/wording/notices';
import { STYLE } from './reportStyle';

// All that these pages quote is escaped, and their policy lets nothing load or run.

export type PageLink = readonly [label: string, address: string];

export interface Links {
  ofPage: readonly PageLink[];
  ofTask(task: ReportedTask): readonly PageLink[];
}

const escaped = (text: string): string => asPlainText(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** Claude writes Markdown. Its links and images stay text, since a link here could run a command. */
const markdown = new MarkdownIt({ html: false, breaks: true }).disable(['link', 'image', 'autolink', 'reference']);
const words = (text: string): string => `<div class="words">${markdown.render(asPlainText(text))}</div>`;

const each = <T>(items: readonly T[], html: (item: T) => string): string => items.map(html).join('');
const nav = (links: readonly PageLink[]): string =>
  `<nav>${each(links, ([label, address]) => `<a href="${escaped(address)}">${escaped(label)}</a>`)}</nav>`;

function document(body: string): string {
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">${policy}<style>${STYLE}</style></head><body>${body}</body></html>`;
}

export function reportHtml(name: string, page: Page, links: Links, options: PageOptions): string {
  const { needs, isAllWell, batches, branch, facts, steps } = page;
  const [latest, ...earlier] = batches as [Batch, ...Batch[]];
  const where = `${escaped(name)}${branch ? ` · on branch <code>${escaped(branch)}</code>` : ''}`;
  const tasks = ({ rows }: Batch): string =>
    each(
      rows.filter(({ task }) => task.startedAt !== null),
      (row) => card(row, links),
    );
  return document(`
    <header><p class="dim">${where}</p>${nav(links.ofPage)}</header>
    <h1>${escaped(latest.verdict)}</h1>
    ${isAllWell ? '<p class="dim">Nothing needs you.</p>' : each(needs, (need) => `<p class="need">${escaped(need)}</p>`)}
    ${timeBar(latest.rows, options)}
    ${table(latest)}
    <ul class="facts dim">${each(facts, (fact) => `<li>${escaped(fact)}</li>`)}</ul>
    ${tasks(latest)}
    ${each(earlier, (batch) => `<details><summary>Earlier, ${escaped(batch.verdict)}</summary>${table(batch)}${tasks(batch)}</details>`)}
    ${steps.length > 0 ? `<h2>Take the work</h2><div class="steps">${each(steps, step)}</div>` : ''}`);
}

const anchorOf = ({ batch, number }: ReportedTask): string => `task-${batch}-${number}`;
const toneOf = ({ standing, task }: TaskRow): string =>
  standing === 'needs-you' && task.outcome === 'stopped' ? 'stopped' : standing;
const badge = (row: TaskRow): string => `<span class="badge">${escaped(row.word)}</span>`;
const step = ({ text, code }: Remark): string => `<p>${escaped(text)}</p>${code ? `<pre>${escaped(code)}</pre>` : ''}`;

function table({ rows }: Batch): string {
  const line = (row: TaskRow): string => {
    const { task, note } = row;
    const title =
      task.startedAt === null
        ? `<span>${escaped(task.title)}</span>`
        : `<a href="#${anchorOf(task)}">${escaped(task.title)}</a>`;
    return `<li class="${toneOf(row)}"><span class="dim">${task.number}</span>${badge(row)}${title}<span class="note dim">${escaped(note)}</span></li>`;
  };
  return `<ol class="rows">${each(byUrgency(rows), line)}</ol>`;
}

function card(row: TaskRow, links: Links): string {
  const { task, summary, problems, answer, changes } = row;
  return `<section id="${anchorOf(task)}" class="${toneOf(row)}">
    <header><h3>${task.number}. ${escaped(task.title)} ${badge(row)}</h3>${nav(links.ofTask(task))}</header>
    <p class="dim">${escaped(summary)}</p>
    ${problems.length > 0 ? `<div class="problems">${each(problems, step)}</div>` : ''}
    ${answer ? words(answer) : ''}
    <ul class="changes dim">${each(changes, (item) => `<li>${escaped(item)}</li>`)}</ul>
  </section>`;
}

/** Hours of waiting would leave no room for the work, so they get at most this much for each part that it has. */
const MOST_IDLE = 0.4;

/** Where on the bar an instant lies, in percent. */
function scaleOf(pieces: readonly { kind: string; from: number; to: number }[]): (instant: number) => number {
  const instants = [...new Set(pieces.flatMap(({ from, to }) => [from, to]))].sort((a, b) => a - b);
  const stretches = instants.slice(1).map((to, index) => {
    const from = instants[index] ?? to;
    const over = pieces.filter((piece) => piece.from <= from && piece.to >= to);
    return { to, length: to - from, isIdle: over.length === 0 || over.some(({ kind }) => kind === 'wait') };
  });
  const upTo = (instant: number, idle: boolean): number =>
    stretches.reduce((sum, { to, length, isIdle }) => sum + (to <= instant && isIdle === idle ? length : 0), 0);
  const shrunk = Math.min(1, (MOST_IDLE * upTo(Infinity, false)) / upTo(Infinity, true)) || 1;
  const place = (instant: number): number => upTo(instant, false) + shrunk * upTo(instant, true);
  return (instant) => (100 * place(instant)) / place(Infinity);
}

/** The batch's time from left to right: each task, with its waits and checks laid over it. */
function timeBar(rows: readonly TaskRow[], { now, locale }: PageOptions): string {
  const pieces = rows.flatMap((row) => {
    const { number, title, startedAt, endedAt, spans } = row.task;
    if (startedAt === null) return [];
    const end = endedAt ?? now;
    return [
      {
        kind: `task ${toneOf(row)}`,
        label: `<b>${number}</b>`,
        about: `${number}. ${title}`,
        from: startedAt,
        to: end,
      },
      ...spans.map(({ type, from, to }) => ({
        kind: type,
        label: type === 'wait' ? `<b>${formatDuration((to ?? end) - from)}</b>` : '',
        about: `Task ${number}: ${type}`,
        from,
        to: to ?? end,
      })),
    ];
  });
  const [start, end] = [Math.min(...pieces.map(({ from }) => from)), Math.max(...pieces.map(({ to }) => to))];
  if (!(end > start)) return '';
  const at = scaleOf(pieces);
  const bar = each(pieces, ({ kind, label, about, from, to }) => {
    const place = `left:${at(from).toFixed(2)}%;width:${Math.max(0, at(to) - at(from)).toFixed(2)}%`;
    return `<span class="${kind}" style="${place}" title="${escaped(`${about} (${formatDuration(to - from)})`)}">${label}</span>`;
  });
  const keys = (['wait', 'check'] as const).filter((type) => pieces.some(({ kind }) => kind === type));
  const legend = each(keys, (type) => `<span><i class="${type}"></i>${type === 'wait' ? 'waiting' : 'check'}</span>`);
  const time = (at: number): string => `<span>${escaped(formatTime(at, now, locale))}</span>`;
  return `<figure role="img" aria-label="The tasks took ${formatDuration(end - start)}"><div class="bar">${bar}</div>
    <figcaption class="dim">${time(start)}<span class="legend">${legend}</span>${time(end)}</figcaption></figure>`;
}

/** A conversation to read. */
export function conversationHtml(title: string, id: string, messages: readonly Message[]): string {
  const message = ({ type, text }: Message): string =>
    type === 'answer' ? words(text) : `<p class="${type}">${escaped(text)}</p>`;
  return document(`
    <h1>${escaped(title)}</h1>
    <p class="dim">To go on with it in a terminal: <code>claude --resume ${escaped(id)}</code></p>
    ${messages.length > 0 ? each(messages, message) : '<p>Claude Code no longer has this conversation.</p>'}`);
}
