#!/bin/sh
# Runs a command as the owner of the host's checkout, so that its results are theirs to edit.
# compose.yaml starts it as root and mounts one file of the checkout at /checkout-owner.
set -eu

if [ "$(id -u)" = 0 ] && [ -e /checkout-owner ]; then
    uid=$(stat -c %u /checkout-owner)
    gid=$(stat -c %g /checkout-owner)
    # If runs/ was missing, Docker has just made it, as root.
    if [ "$(stat -c %u runs)" = 0 ]; then
        chown "$uid:$gid" runs
    fi
    exec setpriv --reuid "$uid" --regid "$gid" --clear-groups --no-new-privs "$@"
fi
exec "$@"
