package browser

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/base/userfile"
)

// offlineFlags leave the browser's network code nowhere to connect to.
var offlineFlags = []string{
	// Every host is not found, with no lookup. That holds for IP addresses too.
	"--host-resolver-rules=MAP * ~NOTFOUND",
	// All traffic must go through a proxy, and the rule above hides the proxy.
	"--proxy-server=http://nowhere.invalid",
	"--proxy-bypass-list=<-loopback>",
	// These stop UDP, which needs neither a lookup nor a proxy. The headless shell knows the first by the second name.
	"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--disable-quic",
}

// quietFlags turn off what the browser would do by itself, and what reading a page does not need.
var quietFlags = []string{
	"--headless",
	"--no-startup-window",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-component-extensions-with-background-pages",
	"--disable-default-apps",
	"--disable-extensions",
	"--disable-sync",
	"--disable-breakpad",
	"--disable-crash-reporter",
	"--disable-gpu",
	"--disable-software-rasterizer",
	"--disable-features=" + strings.Join(unwantedFeatures, ","),
	"--deny-permission-prompts",
	"--mute-audio",
	"--password-store=basic",
	"--use-mock-keychain",
	"--blink-settings=imagesEnabled=false",
	"--window-size=1280,1024",
}

// unwantedFeatures are named as Chromium names them. It ignores a name that it does not know.
var unwantedFeatures = []string{
	// These would use the network.
	"MediaRouter", "WebRtcHideLocalIpsWithMdns", "OptimizationHints", "Translate", "AutofillServerCommunication",
	// These would change the page's address.
	"HttpsUpgrades", "HttpsFirstModeIncognito", "HttpsFirstBalancedModeAutoEnable",
	// These would start processes that nothing needs.
	"SpareRendererForSitePerProcess", "Prerender2", "PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton",
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup",
}

// exitPatience is how long a killed browser's processes have to let go of its profile.
const exitPatience = 2 * time.Second

// A process is a running browser, which leads a process group.
type process struct {
	pid int
	// commands and events are our ends of its debugging pipes.
	commands, events *os.File
	// exited gives the outcome of the process, once.
	exited        <-chan error
	exit          error
	output        tail
	removeProfile func()
}

func flagsFor(profile string) []string {
	flags := []string{"--remote-debugging-pipe", "--user-data-dir=" + profile}
	flags = append(append(flags, offlineFlags...), quietFlags...)
	if os.Geteuid() == 0 {
		// Chromium refuses to start as root with its sandbox.
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

// start runs a browser with a new profile, and none of the user's environment. The caller must kill it.
func start(ctx context.Context, program string) (_ *process, err error) {
	profile, removeProfile, err := userfile.TempDir(os.TempDir())
	if err != nil {
		return nil, abi.Errorf(abi.CodeOverloaded, "the browser's profile cannot be made: %w", err).
			WithHint("set TMPDIR to a folder that has room")
	}
	p := &process{removeProfile: removeProfile}
	command := exec.Command(program, flagsFor(profile)...)
	command.Dir = profile
	// The browser binds a socket in TMPDIR, and a socket's path must be short.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + profile, "TMPDIR=.", "LANG=C.UTF-8"}
	command.Stderr = &p.output
	command.WaitDelay = exitPatience

	theirCommands, commands, commandsErr := os.Pipe()
	events, theirEvents, eventsErr := os.Pipe()
	p.commands, p.events = commands, events
	command.ExtraFiles = []*os.File{theirCommands, theirEvents}
	if err = errors.Join(commandsErr, eventsErr); err == nil {
		p.exited, err = startConfined(command)
	}
	// The browser has its own copies. The nil file of a pipe that was not made may be closed too.
	theirCommands.Close()
	theirEvents.Close()
	if err != nil {
		p.release()
		return nil, abi.Errorf(abi.CodeFetchFailed, "the browser could not be started: %w", err)
	}
	p.pid = command.Process.Pid
	child.Deprioritise(ctx, p.pid)
	return p, nil
}

// kill ends all of the browser's processes, and removes its profile.
func (p *process) kill() {
	killGroup(p.pid)
	p.exit = <-p.exited
	p.release()
}

func (p *process) release() {
	p.commands.Close()
	p.events.Close()
	p.removeProfile()
}

// explainEnd returns the error for a browser that ended by itself. Call it after kill.
func (p *process) explainEnd() error {
	output := strings.TrimSpace(string(p.output.text))
	if strings.Contains(output, "No usable sandbox") || strings.Contains(output, "setuid sandbox") {
		return abi.Errorf(abi.CodeFetchFailed, "the browser cannot start its own sandbox, and is not run without one").
			WithHint("allow unprivileged user namespaces on this system, or in this container")
	}
	lastLine := output[strings.LastIndex(output, "\n")+1:]
	return abi.Errorf(abi.CodeFetchFailed, "the browser ended before the page was read (%v): %.300q", p.exit, lastLine).
		WithHint(`check that it is Chromium or Chrome, and not a Snap or a Flatpak; "browser" in the config names another`)
}

// A tail keeps the last bytes that are written to it.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	const maxBytes = 8 << 10
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-maxBytes):]
	return len(data), nil
}
