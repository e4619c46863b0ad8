import type { Part, ReportedTask } from '../../core/tasks/report';
import { asPlainText } from '../../core/text';

export interface Links {
  conversation(task: ReportedTask): string;
  /** SessionView under the title. */
  actions: ReadonlyArray<readonly [label: string, address: string]>;
}

const escaped = (text: string): string => asPlainText(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const link = (label: string, address: string): string => `<a href="${escaped(address)}">${escaped(label)}</a>`;

const STYLE = `
  body { max-width: 56em; margin: 0 auto; padding: 0 2em 3em; line-height: 1.5; overflow-wrap: anywhere; }
  h1 { margin-bottom: 0.2em; font-weight: 600; }
  h2 { margin: 1.2em 0 0.4em; border-bottom: 1px solid var(--vscode-panel-border); font-weight: 600; }
  h3 { margin: 1.3em 0 0; font-weight: 600; }
  p, ul, blockquote { margin: 0.35em 0; }
  h3 + p { margin-top: 0; color: var(--vscode-descriptionForeground); }
  nav { margin-bottom: 1em; }
  nav a { margin-right: 1.5em; }
  blockquote { padding: 0.4em 0.9em; border-left: 3px solid var(--vscode-textBlockQuote-border); white-space: pre-wrap; }`;

/** The report's page. All that it quotes is escaped, and its policy lets nothing load or run. */
export function reportHtml(parts: readonly Part[], links: Links): string {
  const body = parts.map((part) => {
    switch (part.type) {
      case 'heading': {
        const actions = part.level === 1 ? `<nav>${links.actions.map((action) => link(...action)).join('')}</nav>` : '';
        return `<h${part.level}>${escaped(part.text)}</h${part.level}>${actions}`;
      }
      case 'line':
        return `<p>${escaped(part.text)}</p>`;
      case 'list':
        return `<ul>${part.items.map((item) => `<li>${escaped(item)}</li>`).join('')}</ul>`;
      case 'quote':
        return `<blockquote>${escaped(part.text)}</blockquote>`;
      case 'conversation':
        return `<p>${link('Open this conversation', links.conversation(part.task))}</p>`;
    }
  });
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">${policy}<style>${STYLE}</style></head><body>${body.join('\n')}</body></html>`;
}
