// Package wintask defines tasks for the Windows Task Scheduler, through schtasks.
package wintask

import (
	"context"
	"encoding/xml"
	"errors"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program"
)

// Task runs one program as a user, with no more rights than theirs.
type Task struct {
	Name, Description string
	// User is DOMAIN\name.
	User    string
	Command []string
	// WakeAt makes it run once, waking the machine. Otherwise it runs from logon, and is restarted.
	WakeAt time.Time
}

// XML is the task's definition.
func (t Task) XML() (string, error) {
	// The Task Scheduler expands %NAME% and $(Arg0) in a command, and has no way to escape them.
	variable := regexp.MustCompile(`%[^%\n]+%|\$\(Arg\d+\)`)
	if found := variable.FindString(strings.Join(t.Command, "\n")); found != "" {
		return "", core.Say("service.windows_variable").With("Text", found)
	}
	user := element("UserId", t.User)
	// The repeating trigger starts the program again after any exit. While the program runs, the
	// IgnoreNew policy makes that trigger do nothing.
	trigger := "<LogonTrigger>" + user + "</LogonTrigger>\n    " +
		"<TimeTrigger><Repetition><Interval>PT1M</Interval></Repetition>" +
		"<StartBoundary>2020-01-01T00:00:00</StartBoundary></TimeTrigger>"
	setting := "<RestartOnFailure><Interval>PT1M</Interval><Count>3</Count></RestartOnFailure>"
	if !t.WakeAt.IsZero() {
		trigger = "<TimeTrigger>" + element("StartBoundary", t.WakeAt.UTC().Format(time.RFC3339)) + "</TimeTrigger>"
		setting = "<WakeToRun>true</WakeToRun>"
	}
	const rights = "<LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel>"
	var arguments []string
	for _, argument := range t.Command[1:] {
		arguments = append(arguments, quoted(argument))
	}
	return `<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>` + element("Description", t.Description) + `</RegistrationInfo>
  <Triggers>
    ` + trigger + `
  </Triggers>
  <Principals>
    <Principal id="Owner">` + user + rights + `</Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    ` + setting + `
  </Settings>
  <Actions Context="Owner">
    <Exec>` + element("Command", quoted(t.Command[0])) + element("Arguments", strings.Join(arguments, " ")) + `</Exec>
  </Actions>
</Task>
`, nil
}

// Register creates the task, or replaces the one of that name.
func (t Task) Register(ctx context.Context) error {
	text, err := t.XML()
	if err != nil {
		return err
	}
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	encoded, err := encoder.String(`<?xml version="1.0" encoding="UTF-16"?>` + "\n" + text)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "veglia-*.xml")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(encoded)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	_, err = program.Run(ctx, "schtasks", "/Create", "/F", "/TN", t.Name, "/XML", file.Name())
	return err
}

// Delete removes a task. It does not end its program.
func Delete(ctx context.Context, name string) error {
	_, err := program.Run(ctx, "schtasks", "/Delete", "/F", "/TN", name)
	return err
}

func element(name, text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return "<" + name + ">" + escaped.String() + "</" + name + ">"
}

// quoted keeps a word whole on a Windows command line, where backslashes count only before a quote.
func quoted(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"") {
		return word
	}
	word = regexp.MustCompile(`(\\*)"`).ReplaceAllString(word, `$1$1\"`)
	return `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
}
