# Clouds and forges. A query is `net`. Any subcommand that is not listed counts as a change too.

aws:
  about: --version
  operands: text*
  does: system changes cloud resources
  needs: network credentials
  credentials: ~/.aws $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN
    $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE $AWS_WEB_IDENTITY_TOKEN_FILE
  obeys: AWS_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_ENDPOINT_URL AWS_ROLE_ARN
  steered-by: AWS_CONFIG_FILE AWS_PAGER PYTHON*
  shared-flags: --profile= --region= --output= --query= --endpoint-url=host --no-cli-pager
    --no-paginate --max-items=
  commands:
    s3:
      operands: text*
      commands:
        ls: {operands: text, does: "", flags: --recursive --human-readable --summarize}
        rm: {operands: text, flags: --recursive --dryrun --exclude= --include=}
        cp: &copies
          operands: remote-read remote-fill
          does: [system changes cloud resources, "host ?"]
          recursive: yes
          flags: --recursive --dryrun --exclude= --include= --acl= --quiet --no-progress --delete
          when:
            --delete: {does: "delete ?"}
        sync: *copies
    sts:
      operands: text*
      commands:
        get-caller-identity: &aws-asks {operands: text*, does: "", flags: --filters --instance-ids}
    ec2:
      operands: text*
      commands:
        describe-instances: *aws-asks
        describe-volumes: *aws-asks
        describe-vpcs: *aws-asks
        describe-security-groups: *aws-asks
    logs:
      operands: text*
      commands:
        tail: {operands: text, does: "", flags: --since= --follow --format= --filter-pattern=}

gcloud gsutil:
  about: --version
  operands: text*
  does: system changes cloud resources
  needs: network credentials
  credentials: ~/.config/gcloud $GOOGLE_APPLICATION_CREDENTIALS $CLOUDSDK_CONFIG
  obeys: CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME CLOUDSDK_COMPUTE_ZONE
  steered-by: CLOUDSDK_PYTHON* PYTHON*
  shared-flags: --project= --account= --zone= --region= --format= --filter= --limit= -q|--quiet
  commands:
    ls: &gcloud-asks {operands: text*, does: ""}
    projects: &gcloud-group
      {operands: text*, commands: {list: *gcloud-asks, describe: *gcloud-asks}}
    config: *gcloud-group
    compute:
      {operands: text*, commands: {instances: *gcloud-group, disks: *gcloud-group, networks: *gcloud-group}}
    container: {operands: text*, commands: {clusters: *gcloud-group}}

az:
  about: --version
  operands: text*
  does: system changes cloud resources
  needs: network credentials
  credentials: ~/.azure $AZURE_CONFIG_DIR
  shared-flags: -g|--resource-group= -n|--name= --subscription= -o|--output= --query= -y|--yes
  commands:
    account: &az-group {operands: text*, commands: {list: {does: ""}, show: {does: ""}}}
    group: *az-group
    vm: *az-group

gh:
  about: --version --help
  operands: text*
  does: [read REPO/**, system changes things on GitHub]
  needs: network credentials
  credentials: ~/.config/gh $GH_TOKEN $GITHUB_TOKEN $GH_ENTERPRISE_TOKEN
  obeys: GH_HOST GH_REPO
  steered-by: GH_CONFIG_DIR GH_PAGER GH_BROWSER GH_EDITOR
  shared-flags: -R|--repo=
  commands:
    pr: &gh-group
      operands: text*
      commands:
        list ls: &gh-asks
          operands: text*
          does: read REPO/**
          flags: --json= -q|--jq= -L|--limit= -s|--state= -A|--author= -l|--label= -S|--search=
            --comments --branch= --workflow= --log --log-failed --name-only
        view: *gh-asks
        status: *gh-asks
        diff: *gh-asks
        checks: *gh-asks
        create: &posts
          operands: text*
          flags: -t|--title= -b|--body= -F|--body-file=read -B|--base= -l|--label= -d|--draft --fill
        comment: *posts
    issue: *gh-group
    run: *gh-group
    repo: *gh-group
    release: *gh-group
    workflow: *gh-group

terraform tofu terragrunt:
  about: -version|--version
  operands: text*
  does: code runs providers
  needs: network credentials
  credentials: ~/.terraform.d ~/.aws ~/.azure ~/.config/gcloud $AWS_ACCESS_KEY_ID
    $AWS_SECRET_ACCESS_KEY $AWS_SESSION_TOKEN $GOOGLE_APPLICATION_CREDENTIALS
  obeys: TF_WORKSPACE TF_DATA_DIR AWS_PROFILE AWS_REGION
  flags: -chdir=chdir
  shared-flags: -no-color -json -input=? -lock=? -var= -var-file=read -target= -auto-approve
  commands:
    validate: {needs: ""}
    fmt: {operands: text*, needs: "", flags: -check -diff -recursive}
    init: {flags: "-upgrade -reconfigure -backend=? -backend-config="}
    plan: {flags: -out=write -destroy -refresh-only -detailed-exitcode}
    apply: &changes
      operands: read
      does: [code runs providers, system changes infrastructure]
      flags: -destroy -refresh-only -replace=
    destroy: *changes
    import: &rewrites {operands: text*, does: [code runs providers, system changes the state]}
    taint: *rewrites
    force-unlock: *rewrites
    state: {operands: text*, commands: {rm: *rewrites, mv: *rewrites, push: *rewrites}}

ansible ansible-playbook:
  operands: text*
  does: [code runs tasks on other machines, system changes other machines]
  needs: network credentials
  credentials: ~/.ssh $SSH_AUTH_SOCK
  obeys: ANSIBLE_CONFIG ANSIBLE_INVENTORY
