//go:build amd64 || arm64

package browser

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const isSupported = true

// confineThread is replaced by the test that tries each defence alone.
var confineThread = forbidSockets

// startConfined starts a command in a process group of its own, where no process can open a connection.
func startConfined(command *exec.Cmd) (exited <-chan error, err error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	outcomes := make(chan error, 2)
	go func() {
		// The filter binds this thread and what it starts. The thread stays locked, so Go ends it with the goroutine.
		runtime.LockOSThread()
		err := confineThread()
		if err == nil {
			err = command.Start()
		}
		outcomes <- err
		if err == nil {
			outcomes <- command.Wait()
		}
	}()
	return outcomes, <-outcomes
}

// forbidSockets has the kernel refuse this thread, and all its descendants, every socket but a Unix one, and
// every connection. So neither a flag that Chromium drops nor a policy that overrides one gives it a network,
// a name service or a desktop bus. Its processes talk over pairs of sockets, which are born connected.
func forbidSockets() error {
	const (
		load      = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifAtLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		answer    = unix.BPF_RET | unix.BPF_K
		// These are offsets in the kernel's seccomp_data.
		number, architecture, firstArgument = 0, 4, 16
		// firstX32Call begins a second numbering of the same calls.
		firstX32Call = 0x40000000
	)
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	// Jt and Jf are how many instructions to skip if a test is true, or false. Each jump lands on one of the answers.
	filter := []unix.SockFilter{
		{Code: load, K: architecture},
		{Code: ifEqual, K: native, Jf: 8},
		{Code: load, K: number},
		{Code: ifAtLeast, K: firstX32Call, Jt: 6},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 5},
		{Code: ifEqual, K: unix.SYS_CONNECT, Jt: 4},
		{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 2},
		{Code: load, K: firstArgument},
		{Code: ifEqual, K: unix.AF_UNIX, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("the system would not drop its privileges: %w", err)
	}
	_, _, errno := syscall.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return fmt.Errorf("the system has no seccomp to keep it off the network: %w", errno)
	}
	return nil
}

func killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) } // It may have ended.

// measureGroup returns the CPU time and the memory of a process group. Files that it maps are not counted.
func measureGroup(leader int) (cpu time.Duration, memoryBytes int) {
	// These count the fields of /proc/PID/stat that follow the command's name. The times are its own and its dead children's.
	const firstTimeField, lastTimeField = 11, 14
	const tick = 10 * time.Millisecond
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, err := syscall.Getpgid(pid); err != nil || group != leader {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= lastTimeField {
			continue
		}
		for _, field := range fields[firstTimeField : lastTimeField+1] {
			ticks, _ := strconv.Atoi(string(field))
			cpu += time.Duration(ticks) * tick
		}
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		for line := range bytes.Lines(status) {
			if bytes.HasPrefix(line, []byte("RssAnon:")) || bytes.HasPrefix(line, []byte("RssShmem:")) {
				kibibytes, _ := strconv.Atoi(string(bytes.Fields(line)[1]))
				memoryBytes += kibibytes << 10
			}
		}
	}
	return cpu, memoryBytes
}
