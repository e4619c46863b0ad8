export const HELP = `claude-auto: Claude Code that resumes by itself after a usage limit or an API error

Usage:
  claude-auto [flags] [--] [claude arguments]   interactive, or one-shot with -p
  claude-auto status [--json]                   list the sessions
  claude-auto session attach|logs|end [id]      show, read the log of, or end a session
  claude-auto explain FILE [--now ISO]          say which stop a recording (.cast) or printed text ends in

Flags, each also a variable such as CLAUDE_AUTO_CONTINUE_TEXT:
  --continue-text TEXT    what is typed to resume (continue)
  --default-wait TIME     first wait for a limit that names no reset (10m)
  --max-backoff TIME      longest such wait (60m)
  --cooldown TIME         least time between two resumes of a limit (30s)
  --jitter-min TIME       least random delay after a reset (2s)
  --jitter-max TIME       most random delay after a reset (10s)
  --log FILE              also write the log there
  --verbose               log more; Claude is given this flag too
  --max-buffer-bytes N    accepted, and not needed
  -h, --help              this text; "claude-auto -- --help" gives Claude's
  --version               our version; "claude-auto -- --version" gives Claude's

A flag wins over its variable, and that over the workspace's setting in a VS Code terminal.
All other arguments, and Claude's own subcommands, go to claude untouched.

Exit code: Claude's, or 1 no such session or a lost host, 2 bad flag or file, 127 claude not found, 130 Ctrl+C.
`;
