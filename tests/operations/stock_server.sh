#!/bin/sh
# Follows "Your own server" in docs/install.md, as it is written, on Debian 13's packages in a
# chroot, and then uses the result. Needs root and debootstrap.
#
#     stock_server.sh FOLDER     a folder that is kept saves the downloads of a second run
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)

# The first sh block under a heading of the install page.
steps() {
    awk -v heading="## $1" '
        $0 == heading { found = 1 }
        inside && /^```/ { exit }
        inside
        found && /^```sh/ { inside = 1 }' "$checkout/docs/install.md"
}

prepare() {
    [ -e "$root/etc/debian_version" ] ||
        debootstrap --variant=minbase --include=ca-certificates trixie "$root"
    cp /etc/hosts /etc/resolv.conf "$root/etc/"
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/host.crt"
    printf 'APT::Get::Assume-Yes "true";\nAPT::Install-Recommends "false";\n' \
        >"$root/etc/apt/apt.conf.d/90unattended"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    rm -rf "$root/clone" "$root/opt/pg_memory"
    git clone --quiet "$checkout" "$root/clone"
}

# Runs in the chroot, in a process namespace of its own, so the server ends with it.
inside() {
    cd /clone
    export DEBIAN_FRONTEND=noninteractive SSL_CERT_FILE=/etc/ssl/host.crt
    export PIP_CERT=$SSL_CERT_FILE
    apt-get update
    apt-get install postgresql-17 make
    pg_dropcluster 17 main
    pg_createcluster 17 main -- --no-sync
    # The server downloads the model, so it needs this machine's way to the hub.
    env | sed -nE "s/^(SSL_CERT_FILE|HF_HUB_[A-Z_]+|https?_proxy)=(.*)/\1 = '\2'/p" \
        >>/etc/postgresql/17/main/environment

    steps "Your own server" | sh -eux
    use app

    runuser -u postgres -- createdb --encoding=UTF8 --template=template0 extension
    apt-get install postgresql-server-dev-17
    steps "As an extension" | sh -eux
    ask extension 'CREATE EXTENSION pg_memory CASCADE' 'SELECT memory.fetch_model()' \
        'SELECT memory.schedule()'
    use extension

    pg_ctlcluster 17 main stop
    dpkg-query --show postgresql-17 postgresql-17-pgvector postgresql-17-cron python3
}

ask() {
    database=$1
    shift
    printf '%s;\n' "$@" | runuser -u postgres -- psql -XqAt -v ON_ERROR_STOP=1 "$database"
}

# pg_cron must embed, the parser must find the fact, and recall must find the turn by its meaning.
use() {
    ask "$1" "SELECT memory.stage('ana', 's', 'user', unnest(ARRAY[
        'I live in Porto.', 'My spaniel chewed the sofa.', 'The invoice is overdue.']))"
    tries=120
    until [ "$(ask "$1" "SELECT backlog FROM memory.status() WHERE cell = 'realtime'")" = 0 ]; do
        [ $((tries -= 1)) -gt 0 ]
        sleep 1
    done
    ask "$1" "SELECT content FROM memory.recall('ana', 'puppy', 1)" | grep spaniel
    ask "$1" "CALL memory.run_consolidate('0')" "SELECT object FROM memory.facts('ana')" |
        grep Porto
    runuser -u postgres -- env PYTHONPATH=/opt/pg_memory \
        python3 -m pg_memory_cli doctor --dsn "postgresql:///$1"
}

if [ "$1" = --inside ]; then
    inside
else
    root=$(realpath --canonicalize-missing "$1")
    prepare
    unshare --mount --pid --fork --kill-child sh -euc '
        mount -t proc proc "$1/proc"
        mount -t tmpfs tmpfs "$1/dev/shm"
        exec chroot "$1" env -u PIP_FIND_LINKS PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
            sh /clone/tests/operations/stock_server.sh --inside' sh "$root"
fi
