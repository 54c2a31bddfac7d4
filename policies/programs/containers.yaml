# Containers and clusters. The daemon's socket is as good as root, so it needs `unconfined`.

docker podman nerdctl:
  about: -v|--version --help
  operands: text* # any subcommand that is not listed
  does: system changes containers
  needs: unconfined
  obeys: DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_TLS_VERIFY DOCKER_CERT_PATH CONTAINER_HOST
    XDG_RUNTIME_DIR COMPOSE_FILE COMPOSE_PROJECT_NAME COMPOSE_PROFILES
  steered-by: DOCKER_CONFIG
  flags: -H|--host=address -c|--context= -l|--log-level= -D|--debug --config=code
  commands:
    ps: &docker-asks
      operands: text*
      does: ""
      flags: -a|--all -q|--quiet -f|--filter= --format= --no-trunc -s|--size -n|--last= -l|--latest
        --digests --no-stream --type= -v|--verbose
    images: *docker-asks
    inspect: *docker-asks
    info: *docker-asks
    version: *docker-asks
    stats: *docker-asks
    top: *docker-asks
    port: *docker-asks
    diff: *docker-asks
    history: *docker-asks
    logs: &logs
      operands: text*
      does: ""
      flags: -f|--follow -n|--tail= --since= --until= -t|--timestamps --no-color
    start: &docker-changes
      operands: text*
      flags: -f|--force -a|--all -v|--volumes -t|--time= -s|--signal= --filter= -q|--quiet
    stop: *docker-changes
    restart: *docker-changes
    kill: *docker-changes
    rm: *docker-changes
    rmi: *docker-changes
    tag: *docker-changes
    pull: &transfers {operands: text*, needs: unconfined network, flags: -q|--quiet --platform=}
    push: *transfers
    run: &runs
      syntax: ordered
      operands: text*
      does: [system changes containers, code runs a program in a container]
      flags: -i|--interactive -t|--tty -d|--detach --rm --name= -e|--env= --env-file=read -u|--user=
        -v|--volume= --mount= -p|--publish= -w|--workdir= --net|--network= --entrypoint= --init -T
        --privileged --restart= --platform= -m|--memory= --cpus= -l|--label= --cap-add= --gpus=
    exec: *runs
    build: &builds
      operands: read
      does: [system changes containers, code runs a Dockerfile]
      flags: -t|--tag= -f|--file=read --build-arg= --target= --platform= --no-cache --pull -q
    container: &group
      operands: text*
      commands:
        ls list ps: *docker-asks
        inspect: *docker-asks
        df: *docker-asks
        logs: *logs
        rm remove: *docker-changes
        prune: *docker-changes
        run: *runs
        exec: *runs
        build: *builds
    image: *group
    volume: *group
    network: *group
    system: *group
    compose:
      operands: text*
      flags: -f|--file=read -p|--project-name= --profile= --env-file=read --project-directory=read
      commands:
        ps: *docker-asks
        ls: *docker-asks
        config: *docker-asks
        logs: *logs
        up: {operands: text*, flags: -d|--detach --build --wait --force-recreate --remove-orphans}
        down: {operands: text*, flags: -v|--volumes --remove-orphans --rmi= -t|--timeout=}
        run: *runs
        exec: *runs

docker-compose podman-compose:
  about: --version --help
  operands: text*
  does: system changes containers
  needs: unconfined
  obeys: DOCKER_HOST DOCKER_CONTEXT COMPOSE_FILE COMPOSE_PROJECT_NAME COMPOSE_PROFILES
  flags: -f|--file=read -p|--project-name= --profile= --env-file=read
  commands:
    ps: {operands: text*, does: "", flags: -a|--all -q|--quiet --services}
    logs: {operands: text*, does: "", flags: -f|--follow --tail= -t|--timestamps --no-color}
    up: {operands: text*, flags: -d|--detach --build --force-recreate --remove-orphans}
    down: {operands: text*, flags: -v|--volumes --remove-orphans --rmi=}

kubectl oc:
  about: -h|--help
  operands: text*
  does: system changes the cluster
  needs: network credentials
  credentials: ~/.kube $KUBECONFIG
  obeys: KUBECONFIG HTTPS_PROXY NO_PROXY
  steered-by: KUBECONFIG KUBECTL_* KUBE_EDITOR # a kubeconfig can name a program to run
  shared-flags: -n|--namespace= --context= --cluster= --user= --as= -s|--server=host -v=
    -o|--output=
    --request-timeout= --kubeconfig=code -l|--selector= -A|--all-namespaces -c|--container=
  commands:
    get: &kubectl-asks
      operands: text*
      does: ""
      flags: -w|--watch -f|--filename=read --field-selector= --sort-by= --show-labels --no-headers
        -L|--label-columns= --ignore-not-found --containers --client --for= --timeout= --recursive
    describe: *kubectl-asks
    top: *kubectl-asks
    events: *kubectl-asks
    explain: *kubectl-asks
    wait: *kubectl-asks
    version: *kubectl-asks
    cluster-info: *kubectl-asks
    api-resources: *kubectl-asks
    api-versions: *kubectl-asks
    logs:
      operands: text*
      does: ""
      flags: -f|--follow -p|--previous --tail= --since= --since-time= --timestamps --all-containers
    apply: &kubectl-changes
      operands: text*
      flags: -f|--filename=read -k|--kustomize=read -R|--recursive --all --force --grace-period=
        --dry-run=? --wait=? --timeout= --replicas= --overwrite --prune --server-side --type=
        -p|--patch= --ignore-not-found --ignore-daemonsets --to-revision=
    create: *kubectl-changes
    delete: *kubectl-changes
    replace: *kubectl-changes
    patch: *kubectl-changes
    scale: *kubectl-changes
    label: *kubectl-changes
    annotate: *kubectl-changes
    drain: *kubectl-changes
    exec:
      operands: text*
      does: [system changes the cluster, code runs a program in a container]
      flags: -i|--stdin -t|--tty -q|--quiet
    rollout:
      {operands: text*, commands: {status: *kubectl-asks, history: *kubectl-asks, undo: *kubectl-changes}}
    auth: {operands: text*, commands: {can-i: *kubectl-asks, whoami: *kubectl-asks}}
    config:
      {operands: text*, commands: {current-context: *kubectl-asks, get-contexts: *kubectl-asks}}

helm:
  operands: text*
  does: [system changes the cluster, read ~/.config/helm/**, read ~/.cache/helm/**]
  needs: network credentials
  credentials: ~/.kube $KUBECONFIG
  obeys: KUBECONFIG HELM_NAMESPACE HELM_KUBECONTEXT HELM_DRIVER
  steered-by: KUBECONFIG HELM_PLUGINS
  shared-flags: -n|--namespace= --kube-context= --kubeconfig=code --debug
  commands:
    list ls: &helm-asks
      operands: text*
      does: ""
      flags: -A|--all-namespaces -a|--all -o|--output= -q|--short --revision= --max=
    status: *helm-asks
    history: *helm-asks
    get: *helm-asks
    version: {does: "", needs: "", flags: --short}
    install: &helm-changes
      operands: text read*
      flags: -f|--values=read --set= --set-string= --version= -i|--install --create-namespace --wait
        --atomic --timeout= --dry-run=? --reuse-values --force
    upgrade: *helm-changes
    rollback: *helm-changes
    uninstall delete del un: *helm-changes
