"""Run as a script: has the kernel confine this process for good, and then becomes a command.

    python confine.py '{"readable": [...], "writable": [...], "limits": {"CPU": 5}}' PROGRAM ARGUMENT...

Landlock limits which files can be opened, and seccomp which system calls exist. Neither needs root or user namespaces,
which clusters and containers often withhold.
"""

import ctypes
import errno
import json
import os
import resource
import stat
import struct
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

# From linux/landlock.h. The calls have these numbers on x86, Arm, POWER and RISC-V alike.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_RULE_PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE, _, _MAKE_DIR, _MAKE_FILE = (
    1 << bit for bit in range(9)
)
# All that Linux 5.13 knows. What later kernels add, such as truncation, sockets and signals, is left to seccomp.
_ALL_RIGHTS = (1 << 13) - 1
_TO_READ = _EXECUTE | _READ_FILE | _READ_DIR
_TO_WRITE = _READ_FILE | _READ_DIR | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE

# From seccomp.h, linux/prctl.h, linux/capability.h and linux/sched.h.
_ALLOW, _FAIL_WITH, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7
_SET_NO_NEW_PRIVILEGES = 38
_CAPABILITY_VERSION = 0x20080522
_CLONE_THREAD = 0x10000

# No call for sockets, signals to others, tracing, links, or a file's owner, mode and times is among them.
_FREE_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 ftruncate fsync fdatasync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise
    execve exit exit_group arch_prctl set_tid_address set_robust_list rseq futex sched_yield sched_getaffinity
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer restart_syscall
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    getpid gettid getppid getuid geteuid getgid getegid getrandom uname sysinfo
"""
_WHOLE = 0xFFFFFFFF
# Opening for reading alone can truncate a file too, which Landlock does not see before Linux 6.2.
_OPEN_FLAGS = ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR))


def _guarded_calls() -> list[tuple[str, int, int, int]]:
    """(call, argument, mask, value): it is allowed if that argument, under the mask, has the value."""
    import fcntl
    import termios

    # Not F_SETOWN, which would aim a signal at another process.
    controls = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL)
    return [
        *(("open", 1, *flags) for flags in _OPEN_FLAGS),
        *(("openat", 2, *flags) for flags in _OPEN_FLAGS),
        *(("fcntl", 1, _WHOLE, control) for control in controls),
        *(("ioctl", 1, _WHOLE, request) for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)),
        # Threads alone, since each new process would get limits of its own.
        ("clone", 0, _CLONE_THREAD, _CLONE_THREAD),
        ("prlimit64", 0, _WHOLE, 0),
    ]


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno() if result == -1 else -result)}")
    return result


def _limit_files(libc: ctypes.CDLL, rights_by_path: Mapping[str, int]) -> None:
    def landlock(*arguments: int | bytes | None) -> int:
        words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
        return _checked(libc.syscall(*words), "Landlock")

    handled = struct.pack("=Q", _ALL_RIGHTS)
    ruleset = landlock(_CREATE_RULESET, handled, len(handled), 0)
    for path, rights in rights_by_path.items():
        with suppress(FileNotFoundError):
            handle = os.open(path, os.O_PATH)
            # It stays open, as a file in /proc that nobody holds may come back as another, without its rule.
            os.set_inheritable(handle, path.startswith("/proc/"))
            allowed = rights if stat.S_ISDIR(os.fstat(handle).st_mode) else rights & _OF_A_FILE
            landlock(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", allowed, handle), 0)
    landlock(_RESTRICT_SELF, ruleset, 0)


def _limit_calls(seccomp: ctypes.CDLL, guarded: Sequence[tuple[str, int, int, int]]) -> None:
    seccomp.seccomp_init.restype = ctypes.c_void_p
    # On ENOSYS, libraries fall back on older calls, as from clone3 to clone.
    rules = ctypes.c_void_p(seccomp.seccomp_init(_FAIL_WITH | errno.ENOSYS))
    conditions = [(call, b"") for call in _FREE_CALLS.split()]
    conditions += [(call, struct.pack("=IIQQ", at, _MASKED_EQUAL, mask, value)) for call, at, mask, value in guarded]
    for call, condition in conditions:
        # Negative for a call that this architecture lacks.
        if (number := seccomp.seccomp_syscall_resolve_name(call.encode())) >= 0:
            _checked(seccomp.seccomp_rule_add_array(rules, _ALLOW, number, bool(condition), condition), "seccomp")
    _checked(seccomp.seccomp_load(rules), "seccomp")


def confine(readable: Sequence[str], writable: Sequence[str], limits: Mapping[str, int]) -> None:
    # Loaded while their files can still be read.
    libc, seccomp, guarded = ctypes.CDLL(None, use_errno=True), ctypes.CDLL("libseccomp.so.2"), _guarded_calls()
    _checked(libc.prctl(_SET_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))), "prctl")
    # Root could otherwise raise its limits again.
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITY_VERSION, 0))
    _checked(libc.capset(header, struct.pack("=6I", *[0] * 6)), "capset")
    _limit_files(libc, dict.fromkeys(readable, _TO_READ) | dict.fromkeys(writable, _TO_WRITE))
    _limit_calls(seccomp, guarded)
    for name, limit in limits.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))


if __name__ == "__main__":
    try:
        confine(**json.loads(sys.argv[1]))
        os.execv(sys.argv[2], sys.argv[2:])
    except (OSError, ValueError) as error:
        sys.exit(str(error))
