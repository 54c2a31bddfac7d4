# Reads run. Everything else is denied.

otherwise: deny

rules:
  # A job can read the system, the workspace, its toolchains, and the paths that it names.
  - allow: {read: any}
    except:
      - read: env files      # .env and .env.local, but not .env.example
      - read: block devices  # a disk holds the protected files too

  # Catastrophes. They stay denied in every policy that extends this one.
  - deny: {delete: [/, "~", system directories], recursive: true}
    why: nothing would bring it back
    examples: [rm -rf /, rm -r -f ~/, sudo rm --recursive /etc]
    counterexamples: [rm -rf ./node_modules, rm -r ~/Downloads/old]

  - deny: {write: [/, /usr, /etc, /var], recursive: true}
    except: [tar *, unzip *, rsync *, cp *, git *]  # they add to a tree, and leave the rest alone
    why: changes or moves every file of the system
    examples: [chmod -R 000 /, sudo chown -R nobody /usr]
    counterexamples: [chmod -R u+w build, tar -xf app.tar -C /usr]

  - deny: {write: block devices}
    why: erases a disk
    examples: [dd if=disk.img of=/dev/sda, cat disk.img > /dev/nvme0n1]
    counterexamples: [dd if=/dev/zero of=disk.img count=1]

  - deny:
      - mkfs* /dev/*
      - mke2fs /dev/*
      - mkswap /dev/*
      - blkdiscard /dev/*
      - parted /dev/* mklabel
      - parted /dev/* mktable
      - cryptsetup luksFormat /dev/*
      - nvme format /dev/*
    why: erases a disk
    examples: [mkfs.ext4 /dev/sda1, parted -s /dev/sda mklabel gpt]
    counterexamples: [mkfs.ext4 disk.img, which mkfs, parted /dev/sda print]

# Under every policy, naming one of these is denied, and the sandbox hides them from code.
protected:
  # Keys
  - ~/.ssh
  - ~/.gnupg
  - ~/.password-store
  - ~/.local/share/keyrings
  - ~/.pki
  - ~/.config/reach/fleet
  - /etc/ssh/ssh_host_*_key
  - /etc/ssl/private
  # Clouds and clusters
  - ~/.aws
  - ~/.azure
  - ~/.config/gcloud
  - ~/.kube/config
  - ~/.docker/config.json
  - ~/.terraform.d/credentials.tfrc.json
  - ~/.vault-token
  # Forges, registries and databases
  - ~/.netrc
  - ~/.git-credentials
  - ~/.config/git/credentials
  - ~/.config/gh/hosts.yml
  - ~/.npmrc
  - ~/.pypirc
  - ~/.cargo/credentials
  - ~/.cargo/credentials.toml
  - ~/.gem/credentials
  - ~/.pgpass
  - ~/.my.cnf
  # Browsers and coding agents
  - ~/.mozilla
  - ~/.config/google-chrome
  - ~/.config/chromium
  - ~/.claude/.credentials.json
  - ~/.codex/auth.json
  - ~/.gemini/oauth_creds.json
  # Password hashes
  - /etc/shadow
  - /etc/shadow-
  - /etc/gshadow
  - /etc/gshadow-
