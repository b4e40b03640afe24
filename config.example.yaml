## Veglia's configuration. Every key is optional. Remove the "# " before the ones that you want,
## then run `veglia check`. The daemon reloads the file when you save it.
##
## Relative paths start at this file's folder. ${NAME} reads the environment, or else a NAME=value
## line in secrets.env beside this file. It is never replaced in prompts or commands.
##
## docs/configuration.md describes each key, and docs/glossary.md explains Veglia's words.

language: en                        ## en, it or fr
# timezone: Europe/Rome             ## default: the machine's
# data_dir: ~/.local/state/veglia   ## the store, logs and socket
# host: mini                        ## this machine's name in a job's host key; default: its own

## Chats. With none, cards and commands are in the terminal of `veglia serve`.
# telegram:
#   token: ${TELEGRAM_BOT_TOKEN}
#   owners: [123456789]             ## user ids; or add owners with `veglia pair`
#   chat: -1001234567890            ## default: each owner's private chat
#   topic: 7                        ## a forum topic of that chat
#   api_url: https://api.telegram.org
# discord:
#   token: ${DISCORD_BOT_TOKEN}
#   owners: ["80351110224678912"]
#   channel: "1100000000000000000"  ## default: direct messages
#   api_url: https://discord.com

## Quiet hours hold ordinary notices and requests. They never stop a job. Default: none.
quiet_hours: {from: "22:00", to: "07:00"}
approval_timeout: 30m               ## then a request is refused; 0 refuses at once
max_parallel: 8                     ## runs at work at once; one that is waiting is not counted
# budget: {per_day: 20}             ## dollars for all agents together; default: no limit

report:
  at: "07:30"
  # wake: true                      ## wake a sleeping machine for it
  ## A few sentences above the facts. These are the defaults once a job uses Claude; or `prose: off`.
  # prose: {agent: claude, model: haiku, max_cost: 0.50, wait: 15m}

# brief: prompts/house-rules.md     ## a file that every agent reads before its prompt

## Rules for every job, in Claude Code's syntax. A job or a step adds its own. Reading is free, and
## what no rule covers is asked. The strictest rule that matches wins.
# allow: ["WebFetch(domain:go.dev)"]
# ask: ["Edit(migrations/**)"]      ## asked even when an allow rule covers it
# serious: ["Bash(make deploy:*)"]  ## asked at once, in quiet hours too, with no "always"
deny: ["Bash(git stash:*)"]

## Agents work in a sandbox. A job or a step may have its own settings, or `sandbox: off`.
# sandbox:
#   ports: [5432]                   ## ports of this machine that commands may reach; default: none
#   memory: 8G                      ## for all of a run's commands; default: 3/4 of the machine's

## Where Veglia opens pull requests. GitHub needs no entry if gh is logged in. No agent gets these tokens.
# forges:
#   github.com:
#     token: ${GITHUB_TOKEN}        ## default: the login of gh
#   git.example.org:
#     type: gitea                   ## github, gitea or forgejo
#     token: ${GITEA_TOKEN}
#     api_url: https://git.example.org

## Ways to run an agent. shell, claude and codex exist without being listed.
# agents:
#   office:
#     type: claude                  ## shell, claude, codex or acp
#     command: /opt/bin/claude      ## default: the type's usual program, from PATH
#     args: [--effort, high]
#     env:                          ## for this profile alone
#       CLAUDE_CONFIG_DIR: ~/.claude-office
#     fallback: claude              ## the profile that takes over at a usage limit
#     mcp_servers:
#       github:
#         command: github-mcp-server
#         args: [stdio]
#         env:
#           GITHUB_PERSONAL_ACCESS_TOKEN: ${GITHUB_MCP_TOKEN}
#       wiki:
#         url: https://wiki.example.org/mcp
#         headers:
#           Authorization: Bearer ${WIKI_TOKEN}
#   gemini:
#     type: acp
#     command: gemini
#     args: [--acp]
#     policy: observed              ## an ACP agent decides what to ask; Veglia can only watch it
#     prices: {input: 1.25, cached_input: 0.31, output: 10}   ## dollars for a million tokens
#   mine:
#     path: plugins/my-agent        ## a third party's plugin, in place of type; it gets all other keys
#     sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
#     own_files: [~/.my-agent]      ## its login and conversations, which it needs in the sandbox
#     own_keys: [MY_API_KEY]        ## variables that its commands must not get

## Ways to send you messages outside a chat. docs/plugins.md has the keys of each type.
# notifiers:
#   mail:
#     type: email                   ## email, webhook or push
#     send: [report]                ## any of report, request, result, alert, message; default: all
#     host: smtp.example.org
#     to: me@example.org
#   pager:
#     path: plugins/my-notifier
#     sha256: 60303ae22b998861bce3b28f33eec1be758a213c86c93c076dbe9f558c11c752

jobs:
  fixer:
    ## Or: weekdays 09:00 | mon,thu 20:00 | every 3 days 20:00 | every 20m | 2027-03-01 09:00 | cron.
    ## With none, the job runs only on request.
    schedule: daily 20:00
    dir: ~/code/app                 ## default: this file's folder
    prompt: Fix the oldest open bug.
    ## Local is every edit and command that stays inside the sandbox.
    allow: [Local, "Network(packages.example.org)"]
    ## In a git repository, the agent works in a private copy, and its work is kept as a change.
    # checkout: private             ## or shared, to work in dir itself, with none of the next five keys
    # branch: main                  ## default: the one that is checked out
    # borrow: [node_modules]        ## ignored files that the copy has too; default: the usual dependency folders
    # setup: npm ci                 ## prepares the copy, in the sandbox
    # verify: npm test              ## must pass, in the sandbox, on the commit that would land
    # land: pr                      ## review, merge, push or pr; default: review with Local, and otherwise merge
    # sandbox: {memory: 4G}
    # ask: ["Edit(package.json)"]
    # serious: ["Bash(git push:*)"]
    # deny: ["Edit(vendor/**)"]
    # agent: office                 ## default: claude
    # model: opus
    # timezone: America/New_York
    # catch_up: true                ## after missed starts, run once; default: record them as missed
    # window: 6h                    ## without catch_up, how late a run may still start; default: 8h
    # timeout: 3h                   ## default: 2h; waiting for an answer does not count
    # idle_timeout: 30m             ## without any output; default: 60m
    # approval_timeout: 10m
    # max_cost: 5                   ## dollars for one start of the job, with its steps, children and resumptions
    # retry: 2                      ## further tries after a failure, with longer and longer waits; default: none
    # pause_after: 3                ## failures in a row that pause the job, or off; default: 5 with a model, else off
    # notify: always                ## which results to send at once: failure (the default), always or never
    # chat: -1009876543210          ## its own Telegram chat,
    # topic: 12                     ## Telegram topic,
    # channel: "1100000000000000001"  ## and Discord channel
    # notes_dir: reports/night      ## also write its notes there, inside dir, as DATE/JOB.md
    # lock: app-checkout            ## jobs with the same lock take turns
    # if: test -s BUGS.md           ## exit status 1 skips the run at no cost; any other failure fails it
    # wake: true                    ## wake a sleeping machine for it
    # mail_to: [librarian, owner]   ## whom its runs may write to
    ## A small model decides the requests that nobody will see. Off by default; read docs/judge.md first.
    # judge:
    #   may_allow: [WebFetch]       ## all that it can allow
    #   guidance: The documentation of our dependencies is fine to read.
    #   agent: claude               ## default: the job's own profile
    #   model: sonnet               ## default: haiku for Claude Code, gpt-6-luna for Codex
    #   max_cost: 0.25              ## dollars for its decisions in one start of the job; default: 0.50

  ## Commands in order, stopping at the first that fails or is refused.
  # release:
  #   schedule: "0 2 * * 5"
  #   dir: ~/code/app
  #   run:
  #     - make test                 ## you wrote it, so it is allowed; a deny rule still wins
  #     - ask: make deploy          ## waits for a button

  ## A team. Steps run in order, and each is given the last message and the notes of the one before.
  # review:
  #   after: [fixer]                ## starts when these have finished for the night,
  #   wait: 3h                      ## or when this runs out; default: 4h
  #   dir: ~/code/app
  #   steps:
  #     - name: find
  #       model: haiku
  #       prompt: List what tonight's commits may have broken.
  #       deny: [Edit]
  #     - name: mend
  #       agent: codex
  #       prompt_file: prompts/mend.md
  #       allow: [Edit]
  #       ask: ["Edit(go.mod)"]
  #       serious: ["Bash(git push:*)"]
  #     - name: test
  #       run: [make test]          ## in the agents' sandbox, since it runs their code
  #     - name: publish
  #       run: [{ask: make publish}]
  #       sandbox: off

  ## A resident agent starts whenever mail arrives, keeps one conversation, and costs nothing in between.
  # librarian:
  #   mailbox: true
  #   hours: {from: "09:00", to: "18:00"}   ## default: always
  #   host: office                  ## a worker's name, or a list of which any one will do
  #   dir: ~/docs
  #   prompt_file: prompts/librarian.md
  #   mail_to: [fixer]

# transcribe: ~/bin/speech-to-text  ## for voice notes: gets a sound file's path, and prints its words

# retention:                        ## the diary, the record of costs and open tasks never expire
#   history: 180d                   ## runs, requests, notes, reports, read mail; default: 365d
#   logs: 14d                       ## and the agents' own transcripts of runs; default: 30d
# heartbeat_url: ${HEARTBEAT_URL}   ## for a monitor: called once a minute while the daemon works

## The web page. Without this section it is served only after `veglia open`.
# web:
#   listen: 127.0.0.1:8801          ## default: 127.0.0.1:7788
#   url: https://mini.example.org   ## how a phone reaches it, through a tunnel or Tailscale

## The tools of `veglia mcp`, also over HTTP. Off without this section.
# assistant:
#   listen: 127.0.0.1:8800          ## default: 127.0.0.1:7787
#   token: ${ASSISTANT_TOKEN}       ## the bearer token, of 16 characters or more

## The link to other machines. Off loopback it needs credentials and TLS.
# nats:
#   url: tls://nats.example.org:4222
#   user: veglia
#   password: ${NATS_PASSWORD}
#   credentials: nats/veglia.creds  ## or a credentials file
#   ca: nats/ca.pem                 ## when the server's certificate is your own
#   cert: nats/client.pem           ## when the server asks for one
#   key: nats/client.key
#   lease: 5m                       ## how long a worker that is cut off goes on with a run; default: 10m
## On a worker, the file that the daemon's machine wrote for it stands for url, user, password and ca:
##  join: office.join

## On a worker's machine: all that a daemon elsewhere may use.
# worker:
#   dirs: [~/docs]
#   agents: [claude]
