"""Hosts on a network of their own, made of Linux namespaces. Nothing outside is changed, or can be reached."""

import ctypes
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import PIPE, STDOUT

_CLONE_NEWNET = 0x40000000
_NAMESPACES = ["--mount", "--pid", "--ipc", "--uts"]
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"]
# A root in memory, with the system's programs read-only and the host's own copy of the image.
_BOOT = """
read outer_id rest </proc/self/stat
mount -t tmpfs tmpfs {root}
cd {root}
mkdir proc sys dev home opt
mkdir -m 1777 tmp
for folder in {programs}; do mkdir -p ".$folder" && mount --bind -o ro "$folder" ".$folder"; done
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
mkdir dev/shm
for device in null zero random urandom; do touch dev/$device && mount --bind /dev/$device dev/$device; done
ln -s /proc/self/fd dev/fd
cp -a {image}/. opt
mount --bind opt/hosts etc/hosts
echo {name} >proc/sys/kernel/hostname
exec chroot . sh -c "echo $outer_id; cat; exit"
"""


def obstacle():
    """Why no such network can be made here, if it cannot."""
    if sys.platform != "linux" or os.geteuid():
        return "root on Linux"
    trial = "ip link add name switch type bridge && ip link add type veth && mount -t proc proc /proc"
    done = subprocess.run(["unshare", "--net", *_NAMESPACES, "--fork", "sh", "-c", trial], capture_output=True)
    return f"namespaces, bridges and veth ({done.stderr.decode().strip()})" if done.returncode else None


def _hold(stack, command):
    """A process that keeps namespaces alive until its input closes, as it does even if this one is killed."""
    process = stack.enter_context(subprocess.Popen(command, stdin=PIPE, stdout=PIPE))
    return int(process.stdout.readline())


class _Stack:
    """A network namespace."""

    def __init__(self, stack):
        self.path = f"/proc/{_hold(stack, ['unshare', '--net', 'sh', '-c', 'echo $$; exec cat'])}/ns/net"
        self.enter = ["nsenter", f"--net={self.path}"]

    def ip(self, *commands):
        subprocess.run([*self.enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Host:
    def __init__(self, name, address, switch, stack, script):
        self.name, self.address, self._switch, self._script = name, address, switch, script
        self.network, self._power = _Stack(stack), stack.enter_context(ExitStack())
        switch.ip(f"link add {name} type veth peer name eth0 netns {self.network.path}", f"link set {name} up")
        self.network.ip(f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up")
        self.plug(True)
        self._boot()

    def _boot(self):
        command = [*self.network.enter, "unshare", *_NAMESPACES, "--fork", "sh", "-ec", self._script]
        self._init = _hold(self._power, command)

    def plug(self, is_in):
        """While it is out, its packets vanish and nobody is told."""
        self._switch.ip(f"link set {self.name} {'master switch' if is_in else 'nomaster'}")

    def crash(self):
        """Every process and file is lost, and it comes back empty."""
        self._power.close()  # the kernel kills all processes when the first one ends
        self._boot()

    def start(self, command, environment, output):
        """Start a shell command in /opt. It ends with the host at the latest."""
        enter = ["nsenter", f"--target={self._init}", "--net", *_NAMESPACES, "--root", "--wd"]
        shell = ["env", "-i", *map("=".join, environment.items()), "sh", "-ec", f"cd /opt; {command}"]
        process = subprocess.Popen([*enter, *shell], stdin=subprocess.DEVNULL, stdout=output, stderr=STDOUT, text=True)
        threading.Thread(target=process.wait, daemon=True).start()
        return process


def make_hosts(stack, names, image, programs):
    """Hosts by name, which end with the stack. Each has a copy of `image` as /opt, and may read the `programs`."""
    addresses = {name: f"10.0.0.{number}" for number, name in enumerate(names, 1)}
    (image / "hosts").write_text("127.0.0.1 localhost\n" + "".join(f"{a} {name}\n" for name, a in addresses.items()))
    (root := image.with_name("root")).mkdir()
    programs = shlex.join(sorted({str(folder) for folder in (*_SYSTEM, *programs) if Path(folder).is_dir()}))
    places = {"root": shlex.quote(str(root)), "image": shlex.quote(str(image)), "programs": programs}
    (switch := _Stack(stack)).ip("link add name switch type bridge", "link set switch up")
    return {name: Host(name, a, switch, stack, _BOOT.format(name=name, **places)) for name, a in addresses.items()}


class DelayingProxy:
    """Holds each HTTP request for `seconds`, on its way to a port on the same host. It needs no netem in the kernel.

    `watch` is called first, with the sender's address and the request's method and path, and may take its time.
    """

    def __init__(self, stack, host, port, target, seconds):
        self.seconds, self.watch, self._target = seconds, lambda address, request: None, target
        listening = threading.Event()
        threading.Thread(target=self._serve, args=[host, port, listening], daemon=True).start()
        assert listening.wait(30), "the proxy did not start"
        stack.callback(self._server.shutdown, socket.SHUT_RDWR)

    def _serve(self, host, port, listening):
        with Path(host.network.path).open() as namespace:  # for this thread, and those that it starts
            assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
        with socket.create_server((host.address, port), backlog=512) as self._server, suppress(OSError):
            listening.set()
            while True:
                threading.Thread(target=self._connect, args=self._server.accept(), daemon=True).start()

    def _connect(self, client, peer):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as server:
            (answers := threading.Thread(target=self._pass, args=[server, client, None], daemon=True)).start()
            self._pass(client, server, peer[0])
            answers.join()

    def _pass(self, source, sink, sender):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                if sender and (request := re.match(rb"([A-Z]+ /\S*) HTTP/", data)):
                    self.watch(sender, request[1].decode())
                    time.sleep(self.seconds)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
