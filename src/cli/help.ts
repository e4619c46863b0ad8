export const HELP = `claude-auto: Claude Code that resumes by itself after a usage limit or an API error

Usage:
  claude-auto [flags] [--] [claude arguments]   interactive, or one-shot with -p
  claude-auto status [--json]                   list the sessions, with their quota
  claude-auto explain FILE [--now ISO]          say which stop a recording (.cast) or printed text ends in

Sessions:
  claude-auto session queue [TEXT | --file FILE] [--fresh] [--at TIME] [--session ID]
      queue a prompt, or the tasks in a Markdown file (- is standard input); with neither, list the queue.
      It starts a session if this folder has none. --fresh gives each task a new conversation, and --at
      holds the queue until then.
      --night                                   work on a new branch, in a worktree, and never wait for me
      --check COMMAND                           run it after each task; its exit code decides
      --permission-mode MODE                    the mode of a session that this starts, such as auto
      With --file:
      --split sections|items                    a task for each section, or for each list item
      --no-context                              leave out the text that is in no task
      --dry-run                                 only show how the file is read
  claude-auto session queue --edit | --clear    change the queue in $VISUAL or $EDITOR, or empty it
  claude-auto session cancel [ID]               cancel the pending resume, or the start of the queue
  claude-auto session pause|unpause [ID]        send nothing more until unpaused
  claude-auto session resume [ID] [--at TIME]   resume now, or at that time
  claude-auto session report [ID] [--all] [--json]
      what each task of the latest batch did, and what needs you; --all has the earlier batches too
  claude-auto session diff N | retry N [TEXT] | skip    each takes --session ID
      print task N's diff; run it again, or go on in its conversation with TEXT; give up the task in hand
  claude-auto session revive --all              bring back the sessions that have work pending
  claude-auto session attach|logs|end [ID]      show, read the log of, or end a session
  ID is an id, its start, or a name. --at takes a time such as 23:30, 3pm, "tomorrow 9am" or 1h30m.

Setup:
  claude-auto --install-plugin                  protect every session: the chat panel, plain claude and --bg
  claude-auto --uninstall-plugin
  claude-auto --install-login-item              run "session revive --all" at each login
  claude-auto --uninstall-login-item

Flags, each also a variable such as CLAUDE_AUTO_CONTINUE_TEXT ("session queue" takes only the variables):
  --continue-text TEXT    what is sent to resume (continue)
  --default-wait TIME     first wait for a limit that names no reset (10m)
  --max-backoff TIME      longest such wait (60m)
  --cooldown TIME         least time between two resumes of a limit (30s)
  --jitter-min TIME       least random delay after a reset (2s)
  --jitter-max TIME       most random delay after a reset (10s)
  --stall-after TIME      report a turn that makes no progress for this long (30m)
  --weekly-reserve N      percent of the weekly quota that unattended work leaves unspent (0)
  --stop-at TIME          resume nothing after this time of day, such as 07:30
  --max-resumes N         resume at most this many times
  --keep-awake[=false]    keep the machine awake while work is pending
  --webhook-url URL       post notifications there (the variable keeps it out of ps)
  --webhook-format NAME   auto, json, ntfy, slack, discord, teams or google-chat (auto)
  --log FILE              also write the log there
  --verbose               log more; Claude is given this flag too
  --max-buffer-bytes N    accepted, and not needed
  -h, --help              this text; "claude-auto -- --help" gives Claude's
  --version               our version; "claude-auto -- --version" gives Claude's

A flag wins over its variable, and that over the workspace's setting in a VS Code terminal.
These have only a variable: CLAUDE_AUTO_READY_BY, _ALLOW_PAID_USAGE, _CHECK, _CHECK_RETRIES, _CHECK_TIMEOUT,
_BACKGROUND_WAIT and _USE_PLUGIN.
All other arguments, and Claude's own subcommands, go to claude untouched.

Exit code: Claude's, or 1 nothing was done, 2 bad flag or file, 127 claude not found, 130 Ctrl+C.
`;
