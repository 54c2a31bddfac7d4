# Package managers. Queries read the database, which the sandbox would otherwise hide.

apt apt-get aptitude:
  about: -v|--version
  operands: text*
  does: system changes packages
  needs: network unconfined
  obeys: DEBIAN_FRONTEND http_proxy https_proxy
  steered-by: APT_CONFIG
  shared-flags: -y|--yes|--assume-yes -q|--quiet -f|--fix-broken --no-install-recommends --purge
    --reinstall --only-upgrade -s|--dry-run -t= -o|--option=code
  commands:
    list: &apt-asks
      operands: text*
      does: [read /var/lib/dpkg/**, read /var/lib/apt/**, read /var/cache/apt/**]
      needs: ""
      flags: --installed --upgradable -a|--all-versions --names-only
    show: *apt-asks
    search: *apt-asks
    policy: *apt-asks
    depends: *apt-asks

apt-cache:
  operands: text*
  does: [read /var/lib/dpkg/**, read /var/lib/apt/**, read /var/cache/apt/**]
  steered-by: APT_CONFIG
  flags: -n|--names-only -f|--full -q|--quiet --installed --recurse

dpkg:
  about: --version
  operands: text*
  does: system changes packages
  needs: unconfined
  steered-by: DPKG_*
  flags: -l|--list -L|--listfiles -s|--status -S|--search --get-selections --print-architecture
    --compare-versions -c|--contents -I|--info -i|--install -r|--remove -P|--purge --configure -a
  when:
    -l -L -s -S --get-selections --print-architecture --compare-versions:
      {instead: yes, does: read /var/lib/dpkg/**, needs: ""}
    --contents --info: {instead: yes, operands: read text*, needs: ""}
    -i -r -P --configure: {does: system changes packages, needs: unconfined}

dpkg-query:
  operands: text*
  does: read /var/lib/dpkg/**
  flags: -l|--list -L|--listfiles -s|--status -S|--search -W|--show -f|--showformat=

rpm:
  about: --version
  operands: text*
  does: system changes packages
  needs: unconfined
  flags: -q|--query -a|--all -i -l|--list -f|--file -R|--requires -v -h --last -U|--upgrade
    -e|--erase
  when:
    --query: {instead: yes, does: read /var/lib/rpm/**, needs: ""}
    --upgrade --erase: {does: system changes packages, needs: unconfined}

dnf yum zypper apk snap brew:
  about: --version
  operands: text*
  does: system changes packages
  needs: network unconfined
  shared-flags: -y|--assumeyes -q|--quiet --no-cache --cask --enablerepo= --disablerepo=
  commands: # even a query may refresh a cache, or ask a daemon
    list: &dnf-asks {operands: text*, does: "", flags: --installed --versions}
    info: *dnf-asks
    search: *dnf-asks
    outdated: *dnf-asks
    check-update: *dnf-asks

pip pip3:
  about: -V|--version -h|--help
  operands: text*
  does: code runs pip
  obeys: PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_CONFIG_FILE PIP_CERT
  steered-by: PYTHON* PIP_PYTHON PIP_LOG* PIP_CONFIG_FILE HOME XDG_CONFIG_HOME
  shared-flags: -q|--quiet -v|--verbose --no-color --disable-pip-version-check --no-cache-dir
  commands:
    list: &pip-asks
      operands: text*
      does: read ~/.local/lib/**
      flags: --format= -l|--local --user -e|--editable --exclude-editable --not-required --all
        -f|--files -o|--outdated -u|--uptodate
      when:
        --outdated --uptodate: {needs: network}
    show: *pip-asks
    freeze: *pip-asks
    check: *pip-asks
    install: &pip-installs
      operands: text*
      does: code runs the build scripts of packages
      needs: network
      flags: -r|--requirement=read -c|--constraint=read -e|--editable= -U|--upgrade --user --pre
        --no-deps --no-build-isolation --force-reinstall -i|--index-url= --no-index
        -f|--find-links= -t|--target=create
      when:
        --no-index: {instead: yes, does: code runs the build scripts of packages, needs: ""}
    download: *pip-installs
    wheel: *pip-installs
    uninstall: {operands: text*, does: [code runs pip, "delete ?"], flags: -y|--yes -r=read}

uv poetry pipx pdm conda mamba micromamba gem bundle composer:
  operands: text*
  does: code runs packages' code
  commands:
    install: &uv-fetches {operands: text*, needs: network}
    add: *uv-fetches
    sync: *uv-fetches
    lock: *uv-fetches
    update: *uv-fetches
    create: *uv-fetches
    pip:
      {operands: text*, commands: {install: *uv-fetches, sync: *uv-fetches, compile: *uv-fetches}}
    run: &runs {operands: command}
    exec: *runs
    publish: {operands: text*, does: [code builds a package, system publishes it], needs: network}

npm:
  about: -v|--version
  operands: text*
  does: code runs packages' scripts
  credentials: ~/.npmrc $NPM_TOKEN $NODE_AUTH_TOKEN
  obeys: NODE_ENV npm_config_registry NPM_CONFIG_REGISTRY
  steered-by: NODE_OPTIONS NODE_PATH npm_config_* NPM_CONFIG_*
  shared-flags: -g|--global -s|--silent --json -w|--workspace=
  commands:
    ls list: &npm-asks
      operands: text*
      does: read ./**
      flags: --depth= -a|--all -l|--long --omit=
    explain why: *npm-asks
    root: *npm-asks
    prefix: *npm-asks
    view info: &queries {operands: text*, does: read ./**, needs: network}
    outdated: *queries
    install i add: &npm-installs
      operands: text*
      needs: network
      flags: -D|--save-dev -E|--save-exact --no-save --omit= --ignore-scripts --legacy-peer-deps
      when:
        --global: &global {does: system changes global packages}
    ci: *npm-installs
    update up: *npm-installs
    uninstall rm remove un: {operands: text*, when: {--global: *global}}
    publish: &publishes
      operands: text*
      does: [code runs packages' scripts, system changes the registry]
      needs: network credentials
    unpublish: *publishes

yarn pnpm bun cargo: # even for --version, the project can choose the program that runs
  operands: text*
  does: code runs the project's code
  credentials: ~/.npmrc ~/.cargo/credentials.toml $NPM_TOKEN $CARGO_REGISTRY_TOKEN
  commands:
    install i: &yarn-fetches {operands: text*, needs: network}
    add: *yarn-fetches
    update: *yarn-fetches
    upgrade: *yarn-fetches
    fetch: *yarn-fetches
    publish:
      operands: text*
      does: [code runs the project's code, system changes the registry]
      needs: network credentials
