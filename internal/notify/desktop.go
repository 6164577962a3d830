package notify

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// toast shows a notification on Windows, with the texts in two variables.
const toast = `$m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$x = $m::GetTemplateContent('ToastText02'); $t = $x.GetElementsByTagName('text')
$t.Item(0).InnerText = $env:HANDOFF_HEADLINE; $t.Item(1).InnerText = $env:HANDOFF_TITLE
$m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($x))`

// CheckDesktop returns an error if the program that shows notifications is missing.
func CheckDesktop() error { return desktopCommand(runtime.GOOS, Notice{}).Err }

// desktopCommand returns the command that shows a notice on a system. No shell or script
// ever reads the notice's text as code.
func desktopCommand(system string, n Notice) *exec.Cmd {
	headline := "handoff: " + n.Task + " " + n.summary()
	switch system {
	case "darwin":
		return exec.Command("osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", headline, n.Title)
	case "windows":
		cmd := exec.Command("powershell", "-NoProfile", "-NonInteractive", "-Command", toast)
		cmd.Env = append(os.Environ(), "HANDOFF_HEADLINE="+headline, "HANDOFF_TITLE="+n.Title)
		return cmd
	}
	// The body may hold markup and C escapes.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`)
	return exec.Command("notify-send", "--app-name=handoff", "--", headline, escape.Replace(n.Title))
}

func (n Notice) summary() string {
	switch n.Event {
	case "waiting":
		return "needs you"
	case "failover":
		return "went on with another backend"
	case "ended":
		return "ended: " + n.Status
	}
	return n.Event
}
