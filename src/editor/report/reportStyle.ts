/** The look of the report and of a conversation. Every colour is the theme's. */
export const STYLE = `
  html { --line: var(--vscode-panel-border); --soft: color-mix(in srgb, var(--vscode-foreground) 6%, transparent); }
  body { max-width: 66em; margin: 0 auto; padding: 1.4em clamp(1em, 4vw, 2.5em) 4em; line-height: 1.5;
    overflow-wrap: anywhere; color: var(--vscode-editor-foreground); }
  h1 { margin: 0.1em 0 0.2em; font-size: clamp(1.4em, 4.5vw, 2em); font-weight: 600; line-height: 1.25; }
  h2 { margin: 1.6em 0 0.5em; font-size: 1.25em; font-weight: 600; }
  h3 { margin: 0; font-size: 1.1em; font-weight: 600; }
  p { margin: 0.3em 0; }
  a { text-decoration: none; }
  a:hover { text-decoration: underline; }
  code, pre { font-family: var(--vscode-editor-font-family); font-size: 0.92em; color: inherit; }
  code, pre { background: var(--soft); border-radius: 4px; }
  pre { margin: 0.3em 0; padding: 0.45em 0.8em; white-space: pre-wrap; }
  pre code { padding: 0; background: none; font-size: inherit; }
  header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 2em; }
  nav { display: flex; flex-wrap: wrap; gap: 0 1.3em; }
  .dim { color: color-mix(in srgb, var(--vscode-editor-foreground) 72%, transparent); }

  .passed { --tone: var(--vscode-charts-green); }
  .finished, .running { --tone: var(--vscode-charts-blue); }
  .needs-you, .need { --tone: var(--vscode-editorWarning-foreground); }
  .stopped { --tone: var(--vscode-charts-red); }
  .queued, .skipped { --tone: var(--vscode-disabledForeground); }
  .badge { padding: 0.05em 0.7em; border-radius: 1em; font-size: 12px; font-weight: 600; white-space: nowrap;
    text-align: center; color: color-mix(in srgb, var(--tone) 70%, var(--vscode-editor-foreground));
    background: color-mix(in srgb, var(--tone) 16%, transparent); }
  h3 .badge { margin-left: 0.4em; vertical-align: 1px; }
  .need, .problems { margin: 0.6em 0; padding: 0.4em 0.9em; border-radius: 4px;
    background: color-mix(in srgb, var(--tone) 10%, transparent); }
  .need { border-left: 3px solid var(--tone); }

  figure { margin: 1.3em 0 1em; }
  figcaption { display: flex; justify-content: space-between; gap: 1em; margin-top: 0.3em; font-size: 0.9em; }
  .legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 1.2em; }
  .legend i { display: inline-block; width: 1.2em; height: 0.7em; margin-right: 0.4em; border-radius: 2px; }
  .bar { position: relative; height: 2.2em; border-radius: 4px; overflow: hidden; background: var(--soft); }
  .bar span { position: absolute; top: 0; bottom: 0; min-width: 2px; box-sizing: border-box; }
  .bar .task { container-type: inline-size; background: color-mix(in srgb, var(--tone) 55%, transparent);
    border-left: 1px solid var(--vscode-editor-background); }
  .bar b { padding-left: 0.4em; line-height: 2.4; font-size: 0.9em; white-space: nowrap; }
  @container (max-width: 1.3em) { .bar b { display: none; } }
  .wait { background: repeating-linear-gradient(135deg, var(--vscode-disabledForeground) 0 1px, transparent 1px 5px)
    var(--vscode-editor-background); }
  .check { background: var(--vscode-editor-foreground); opacity: 0.7; }
  .bar .wait { top: 12%; bottom: 12%; container-type: inline-size; display: grid; place-items: center; }
  .bar .wait b { padding: 0 0.4em; line-height: 1.3; font-weight: 400; background: var(--vscode-editor-background); }
  @container (max-width: 5em) { .bar .wait b { display: none; } }
  .bar .check { top: 78%; }

  .rows { display: grid; grid-template-columns: auto auto fit-content(45%) 1fr; margin: 1em 0; padding: 0; }
  .rows li { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; align-items: baseline; column-gap: 1em;
    padding: 0.4em 0; border-top: 1px solid var(--line); }
  .rows li:last-child { border-bottom: 1px solid var(--line); }
  .rows li > :first-child { text-align: right; white-space: nowrap; }
  .rows a { color: inherit; font-weight: 600; }
  .facts { display: flex; flex-wrap: wrap; gap: 0 2em; margin: 0 0 2em; padding: 0; list-style: none; font-size: 0.9em; }

  section { margin: 1em 0; padding: 0.8em 1.1em; border: 1px solid var(--line); border-left: 3px solid var(--tone);
    border-radius: 6px; }
  .changes { margin: 0; padding: 0; list-style: none; font-size: 0.9em; }
  .words { margin: 0.6em 0; }
  .words :is(h1, h2, h3, h4, h5, h6) { margin: 0.6em 0 0.2em; font-size: 1em; }
  .words :is(ul, ol) { margin: 0.3em 0; padding-left: 1.6em; }
  .words table { border-collapse: collapse; }
  .words :is(td, th) { padding: 0.15em 0.7em; border: 1px solid var(--line); }
  summary { margin-top: 1.2em; font-weight: 600; cursor: pointer; }
  .steps { display: grid; grid-template-columns: auto 1fr; align-items: baseline; column-gap: 1.2em; }
  .steps pre { user-select: all; }

  .prompt { margin: 1.4em 0 0.8em; padding: 0.6em 1em; border-radius: 6px; background: var(--soft); white-space: pre-wrap; }
  .refused::before { content: 'Refused: '; }
  .tool, .refused { font-family: var(--vscode-editor-font-family); font-size: 0.9em; color: var(--vscode-descriptionForeground); }
  .error, .refused, .interrupted { color: var(--vscode-errorForeground); }

  @media (max-width: 40em) {
    .rows { grid-template-columns: auto auto 1fr; }
    .note { grid-column: 3; }
    .steps { display: block; }
  }`;
