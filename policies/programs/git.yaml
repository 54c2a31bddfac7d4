# Git runs hooks, and programs that the repository's config names. They get no more than git does.

git:
  credentials: ~/.ssh ~/.git-credentials ~/.config/git/credentials ~/.netrc $SSH_AUTH_SOCK
  does: read REPO/**
  steered-by: GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_CONFIG*
    GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_SSH* GIT_PROXY_COMMAND GIT_TEMPLATE_DIR GIT_TRACE*
    GIT_ALLOW_PROTOCOL *ASKPASS *EDITOR VISUAL HOME XDG_CONFIG_HOME
  obeys: GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
    GIT_COMMITTER_DATE GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CEILING_DIRECTORIES
  flags: -C=chdir -P|--no-pager --no-optional-locks --literal-pathspecs --version -c=git-option
    --no-replace-objects --glob-pathspecs --icase-pathspecs
    --git-dir=code --work-tree=code --namespace=code --config-env=code
  commands:
    version: {flags: --build-options}
    help: {flags: -a|--all -g|--guides -c|--config} # a topic would start a viewer
    var: {operands: text, flags: -l}
    status:
      operands: text*
      flags: -s|--short -b|--branch --porcelain=? --long -v|--verbose -u|--untracked-files=?
        --ignored=? -z --show-stash --ignore-submodules=? --ahead-behind --no-ahead-behind --renames
        --no-renames --column=? --no-column --null -M|--find-renames=?
    diff:
      operands: revision*
      flags:
        - &diff -p|-u|--patch -s|--no-patch -U|--unified=? --stat=? --numstat --shortstat --summary
          --name-only --name-status --raw --diff-filter= --color=? --no-color --color-words=?
          --word-diff=? -M|--find-renames=? -C|--find-copies=? --no-renames -R -a|--text --binary
          -b|--ignore-space-change -w|--ignore-all-space --ignore-blank-lines -W|--function-context
          --check --exit-code --quiet --no-ext-diff --no-prefix --relative=? --minimal --patience
          --histogram -S= -G= -z --output=write --compact-summary --dirstat=? --patch-with-stat
          --full-index --find-copies-harder -B|--break-rewrites=? -D|--irreversible-delete
          --diff-algorithm= --ignore-space-at-eol --ignore-cr-at-eol -I|--ignore-matching-lines=
          --ignore-submodules=? --submodule=? --color-moved=? --word-diff-regex= --src-prefix=
          --dst-prefix= --inter-hunk-context= --stat-width= --pickaxe-all --pickaxe-regex
          --no-textconv --abbrev=? --stat-count= --stat-name-width= --stat-graph-width= --no-relative
          --color-moved-ws= --no-color-moved --indent-heuristic --anchored= --default-prefix
          --line-prefix= --ws-error-highlight= --find-object= --cumulative
        - --staged|--cached --no-index --merge-base
    log: &log
      operands: revision*
      flags:
        - *diff
        - -NUM|-n|--max-count= --skip= --oneline --format= --pretty=? --abbrev-commit
          --graph --decorate=? --no-decorate --date= --after|--since= --before|--until= --author=
          --committer= --grep= -i|--regexp-ignore-case -E --all --branches=? --tags=? --remotes=?
          --merges --no-merges --first-parent --reverse --follow --topo-order --date-order
          --left-right --parents --count -L= -m -g|--walk-reflogs -c --cc --diff-merges= -F -P
          --all-match --invert-grep --not --no-walk=? --ancestry-path=? --full-history --boundary
          --simplify-by-decoration --simplify-merges --cherry --cherry-pick --cherry-mark
          --left-only --right-only --max-parents= --min-parents= --author-date-order --source
          --children --relative-date --no-abbrev-commit --notes=? --no-notes --exclude= --objects
          --encoding= --merge --root -r --no-commit-id --use-mailmap --no-mailmap --extended-regexp
          --fixed-strings --perl-regexp --decorate-refs= --decorate-refs-exclude= --reflog --glob=
          --no-show-signature --full-diff --no-min-parents --no-max-parents --log-size --timestamp
    show: *log
    rev-list: *log
    whatchanged: *log
    diff-tree: *log
    diff-index: *log
    diff-files: *log
    range-diff: *log
    shortlog:
      operands: revision*
      flags: -s|--summary -n|--numbered -e|--email --all --no-merges --since= --until=
        -c|--committer -w=? --group= --after= --before= --author= --format= --first-parent
    blame:
      operands: revision*
      flags: -L= -w -M -C -e|--show-email -l -s -p|--porcelain --line-porcelain --date= -b -c -t
        -f|--show-name -n|--show-number --root --reverse --since= --abbrev=? --ignore-rev=
        --ignore-revs-file=read --first-parent --incremental --show-stats --color-lines
        --color-by-age --minimal --contents=read
    grep:
      operands: text revision*
      flags: -n|--line-number -i|--ignore-case -w|--word-regexp -v|--invert-match -c|--count -h -I
        -l|--files-with-matches -L|--files-without-match -E -F -P -e= -A= -B= -C= -o -q -p -W
        --cached --untracked -H -a|--text -z|--null -f=read -m|--max-count= --name-only --full-name
        --heading --break --column --color=? --no-color --max-depth= --and --or --not --all-match
        --extended-regexp --fixed-strings --perl-regexp --recurse-submodules -NUM|--context=
        --exclude-standard -r|--recursive -G|--basic-regexp --only-matching --before-context=
        --after-context= --threads= --show-function --function-context --quiet
    ls-files:
      operands: text*
      flags: -c|--cached -d|--deleted -m|--modified -o|--others -i|--ignored -s|--stage -z
        -u|--unmerged --exclude-standard --directory --error-unmatch --full-name -t -v -k --eol
        -x|--exclude= --no-empty-directory --recurse-submodules --deduplicate --format= -f --killed
        -X|--exclude-from=read --with-tree= --abbrev=? --sparse
    ls-tree:
      operands: text*
      flags: -r -d -t -z -l|--long --name-only --name-status --full-tree --full-name --abbrev=?
        --object-only --format=
    cat-file:
      operands: text*
      flags: -p -t -s -e --batch=? --batch-check=? --batch-all-objects
    rev-parse:
      operands: text*
      flags: --show-toplevel --show-prefix --git-dir --git-common-dir --is-inside-work-tree
        --abbrev-ref=? --short=? --verify -q|--quiet --symbolic-full-name --symbolic --show-cdup
        --absolute-git-dir --git-path= --is-bare-repository --is-inside-git-dir --path-format=
        --is-shallow-repository --show-superproject-working-tree --all --branches=? --tags=?
    describe:
      operands: text*
      flags: --tags --all --always --long --abbrev=? --dirty=? --contains --exact-match --match=
        --exclude= --first-parent --candidates= --broken=?
    merge-base:
      operands: text*
      flags: -a|--all --is-ancestor --fork-point --octopus --independent
    check-ignore:
      operands: text*
      flags: -v|--verbose -q|--quiet -n|--non-matching --no-index --stdin -z
    check-attr:
      operands: text*
      flags: -a|--all --cached --stdin -z
    show-ref:
      operands: text*
      flags: --head --heads --tags -d|--dereference -s|--hash=? --verify --abbrev=? -q|--quiet
    for-each-ref:
      operands: text*
      flags: --format= --sort= --count= --points-at= --merged --no-merged --contains --no-contains
        --color=? --ignore-case -s|--shell --exclude=
    name-rev:
      operands: text*
      flags: --name-only --tags --all --always --refs= --exclude= --stdin --annotate-stdin
        --no-undefined
    symbolic-ref:
      operands: text ref
      flags: --short -q|--quiet
    show-branch:
      operands: text*
      flags: -a|--all -r|--remotes --current --list --more=? --topics --merge-base --no-color
    check-ref-format:
      operands: text
      flags: --branch --normalize --allow-onelevel
    notes:
      commands: {list: {operands: text}, show: {operands: text}}
    bisect:
      commands: {log: {}}
    sparse-checkout:
      commands: {list: {}}
    cherry:
      operands: text*
      flags: -v
    count-objects:
      flags: -v|--verbose -H|--human-readable
    fsck:
      flags: --full --strict --unreachable --dangling --no-dangling --no-reflogs --no-progress
    hash-object:
      operands: read*
      flags: -t= --stdin
    archive:
      operands: text*
      flags: --format= --prefix= -o|--output=write -v|--verbose
    format-patch:
      operands: text*
      does: [read REPO/**, write ./**]
      flags: -NUM -o|--output-directory=create --stdout -n|--numbered -s|--signoff --cover-letter
      when:
        --stdout: {instead: yes, does: read REPO/**}
    reflog:
      flags: -NUM|-n|--max-count= --oneline --date= --all --format= --pretty=? --since= --until=
        --relative-date --no-abbrev
      commands: {show: *log}
    branch:
      operands: ref*
      does: [read REPO/**, tracking REPO/.git]
      flags: -l|--list -a|--all -r|--remotes -v|--verbose --show-current --merged --no-merged
        --contains --no-contains --points-at= --sort= --format= --color=? --no-color -q|--quiet
        -d|--delete -D -f|--force -m|--move -M -c|--copy --no-track --abbrev=? --column=?
        -i|--ignore-case -t|--track=? -u|--set-upstream-to= --unset-upstream
      when:
        --list --merged --no-merged --contains --no-contains: {operands: text*}
        --set-upstream-to --unset-upstream --move -M --copy: {does: write REPO/.git/config}
        --delete -D --force -M: &deletes-refs {operands: ref*, does: delete REPO/.git/refs}
    tag:
      operands: ref*
      flags: -l|--list -n=? --contains --merged --points-at= --sort= --format= -a|--annotate
        -m|--message= -F|--file=read -d|--delete -f|--force --no-contains --no-merged --column=?
        --color=? -i|--ignore-case --cleanup=
      when:
        --list -n --contains --no-contains --merged --no-merged --points-at: {operands: text*}
        --delete --force: *deletes-refs
    remote:
      flags: -v|--verbose
      commands:
        get-url: {operands: text, flags: --push --all}
        show: {operands: text*, needs: network credentials}
        add: &configures {operands: text*, does: write REPO/.git/config}
        remove rm: *configures
        rename: *configures
        set-url: *configures
    config:
      operands: text repo-setting*
      flags: -l|--list --get --get-all --get-regexp --show-origin --show-scope --local --global
        --system --bool --int --type= --default= --name-only -z|--null --add --unset --worktree
        --includes --path --get-urlmatch
      when:
        --system: {operands: text code*}
        --global: {operands: text user-setting*}
        --unset: {does: code removes a setting}
        --get --get-all --get-regexp --get-urlmatch: {operands: text*}
    init:
      operands: create*
      default: .git
      recursive: yes
      flags: -q|--quiet -b|--initial-branch= --object-format=
    add stage:
      operands: text*
      does: &records write REPO/.git/**
      flags: -A|--all -u|--update -f|--force -n|--dry-run -v|--verbose -N|--intent-to-add
        --renormalize --ignore-errors --no-all --chmod= --ignore-removal --refresh --ignore-missing
        --sparse
    commit:
      operands: text*
      does: *records
      flags: -m|--message= -F|--file=read -a|--all --amend --no-edit --allow-empty -q|--quiet
        -s|--signoff -n|--no-verify -v|--verbose --author= --date= --fixup= --dry-run --squash=
        -C|--reuse-message= --reset-author --allow-empty-message --no-gpg-sign --cleanup= --trailer=
        -o|--only -i|--include --short --porcelain --status --no-status -u|--untracked-files=?
        --branch --long --no-post-rewrite --no-signoff
    mv:
      operands: move* destination
      does: *records
      overwrites: no
      flags: -f|--force -k -v|--verbose -n|--dry-run
      when:
        --force: {overwrites: yes}
    rm:
      operands: delete*
      does: *records
      flags: -r -f|--force --cached -q|--quiet --ignore-unmatch -n|--dry-run
      when:
        -r: {recursive: yes}
        --cached --dry-run: {operands: text*}
    switch:
      operands: text*
      does: [&edits write REPO/**, tracking REPO/.git]
      flags: -c|--create= -d|--detach -q|--quiet -f|--discard-changes|--force -C|--force-create=
        -t|--track=? --no-track --guess --no-guess --progress
      when:
        --force: &discards {does: [*edits, "delete ?"]}
        --force-create: *discards
    checkout:
      operands: branch-or-path*
      does: [*edits, tracking REPO/.git]
      flags: -b= -B= --detach -q|--quiet -f|--force --ours --theirs -t|--track=? --no-track --guess
        --no-guess --progress --orphan=
      when:
        --force -B: *discards
    restore:
      operands: discard*
      does: *edits
      flags: -S|--staged -W|--worktree -s|--source= -q|--quiet --ours --theirs
      when:
        --staged: {operands: text*}
        --worktree: {operands: discard*}
    reset:
      operands: text*
      does: *records
      flags: --soft --mixed --hard --merge --keep -q|--quiet
      when:
        --hard --merge --keep: *discards
    clean:
      operands: text*
      flags: -f|--force -d -x -X -n|--dry-run -q|--quiet -e|--exclude=
      does: [*edits, "delete ?"]
      when:
        --dry-run: {instead: yes, does: read REPO/**}
    stash:
      does: *edits
      flags: &stash -u|--include-untracked -k|--keep-index -m|--message= -q|--quiet --index
        -S|--staged --no-keep-index
      commands:
        push save: &stashes {operands: text*, flags: *stash}
        pop: *stashes
        apply: *stashes
        list: {does: read REPO/**, flags: -NUM|-n= --oneline --date= --format= --stat -p}
        show: {does: read REPO/**, operands: text*, flags: *diff}
        drop: &drops {does: [*records, delete REPO/.git/refs/stash], operands: text*, flags: -q}
        clear: *drops
    apply:
      operands: patch*
      does: [*edits, patch -]
      flags: --check --stat --cached --index -3|--3way -R|--reverse -p= -v|--verbose --whitespace=
        --numstat --summary --reject --recount --ignore-whitespace --ignore-space-change -C=
        --unidiff-zero --exclude= --include= --apply -q|--quiet -N|--intent-to-add --allow-empty
        --inaccurate-eof
      when:
        --check --stat --numstat --summary: {instead: yes, operands: read*, does: read REPO/**}
        --apply --reject: {operands: patch*, does: [*edits, patch -]}
    merge: &merges
      operands: text*
      does: *edits
      flags: --no-ff --ff-only --squash --no-edit -n|--no-commit -m= -q|--quiet --continue --abort
        --ff -x -X|--strategy-option= --signoff --no-stat --allow-unrelated-histories --skip --stat
        --log=? --commit --message= -F|--file=read -v|--verbose --autostash --no-verify --quit
        --allow-empty
      when:
        --abort --skip: *discards
    cherry-pick: *merges
    revert: *merges
    rebase:
      operands: text*
      does: [*edits, delete REPO/.git/refs] # the branch's old commits
      flags: --onto= --continue --abort --skip --autosquash --autostash --root -q|--quiet
        -x|--exec=script
      when:
        --abort --skip: *discards
        --exec: {does: code runs a command for each commit}
    worktree:
      commands:
        list: {flags: --porcelain -v|--verbose -z}
        add:
          operands: create text
          recursive: yes
          does: [*records, tracking REPO/.git]
          flags: -b= -d|--detach -q --no-track
        remove: {operands: delete, recursive: yes, does: *records, flags: -f|--force}
    submodule:
      commands:
        status: {operands: text*, flags: --cached --recursive}
        update:
          operands: text*
          does: [*edits, write REPO/.git/config]
          needs: network credentials
          flags: --init --recursive --remote --depth= -q|--quiet
    gc:
      does: [*records, delete REPO/.git/objects]
      flags: --aggressive --auto --prune=? -q|--quiet
    ls-remote:
      operands: text*
      needs: network credentials
      flags: -h|--heads -t|--tags --refs --symref --exit-code -q|--quiet
    fetch:
      operands: text*
      does: *records
      needs: network credentials
      flags: --all -p|--prune -t|--tags --depth= --unshallow -q|--quiet -v|--verbose --no-tags
        -f|--force --dry-run --filter= --recurse-submodules=?
    pull:
      operands: text*
      does: *edits
      needs: network credentials
      flags: -r|--rebase --no-rebase --ff-only --no-edit -q|--quiet -v|--verbose --no-ff
        --autostash -p|--prune -t|--tags --all
    clone:
      operands: repository create
      does: write ./**
      recursive: yes
      flags: -b|--branch= --depth= --single-branch --recurse-submodules -q|--quiet --recursive
        --bare --mirror --filter= --no-tags -n|--no-checkout -o|--origin= --sparse
      when:
        --recurse-submodules --recursive: {needs: network credentials}
    push:
      operands: text refspec*
      does: *records
      needs: network credentials
      flags: -f|--force --force-with-lease=? -u|--set-upstream -d|--delete --tags --follow-tags
        --all --mirror -n|--dry-run --no-verify -q|--quiet -v|--verbose -o|--push-option= --prune
        --atomic --porcelain --force-if-includes
      when:
        --set-upstream: {does: write REPO/.git/config}
