package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf16"
)

// This file has the rules of Windows command lines. It is built everywhere, so that they
// can be tested everywhere.
//
// Windows runs a batch file through cmd.exe, which stops reading at a newline, expands
// %NAME%, and does not know that a backslash escapes a quote.

const (
	maxCmdLine     = 8191  // characters that cmd.exe accepts
	maxProcessLine = 32766 // characters that any other program accepts
	// optionsSize is the part of a command line that is kept for the program and its options.
	optionsSize = 4000
)

// npmShimCommand returns the command that the batch file at path runs, if npm wrote that
// file. Otherwise it returns nil.
func npmShimCommand(path string) []string {
	content, _ := os.ReadFile(path) // if it is unreadable, starting it reports that
	// Every line must be one of npm's. A file that was edited may do more than start the program.
	shim := regexp.MustCompile(`^@ECHO off GOTO start :find_dp0 SET dp0=%~dp0 EXIT /b :start SETLOCAL CALL :find_dp0 ` +
		`(?:IF EXIST "%dp0%\\\w+\.exe" \( SET "_prog=%dp0%\\\w+\.exe" \) ELSE \( SET "_prog=(\w+)" (?:SET PATHEXT=\S+ )?\) ` +
		`(?:SET PATHEXT=\S+ )?endLocal & goto #_undefined_# 2>NUL \|\| title %COMSPEC% & (?:set PATHEXT=\S+ & )?"%_prog%" ((?:-[\w=.,-]+ )*))?` +
		`"%dp0%\\([^"%]+)" %\*$`)
	match := shim.FindStringSubmatch(strings.Join(strings.Fields(string(content)), " "))
	if match == nil {
		return nil
	}
	dir, interpreter, options := filepath.Dir(path), match[1], strings.Fields(match[2])
	target := filepath.Join(dir, strings.ReplaceAll(match[3], `\`, "/"))
	if interpreter == "" {
		if !strings.EqualFold(filepath.Ext(target), ".exe") {
			return nil
		}
		return []string{target}
	}
	beside := filepath.Join(dir, interpreter+".exe")
	if _, err := os.Stat(beside); err == nil {
		interpreter = beside
	}
	return append(append([]string{interpreter}, options...), target)
}

// cmdLine returns the command line on which cmd.exe runs line exactly as it is written.
// With /s, cmd.exe removes the outer quotes and no others.
func cmdLine(line string) (string, error) {
	full := `cmd.exe /d /s /c "` + strings.TrimSpace(line) + `"`
	if strings.ContainsAny(full, "\r\n") {
		return "", errors.New("cmd.exe runs only one line")
	}
	if len(utf16.Encode([]rune(full))) > maxCmdLine {
		return "", fmt.Errorf("cmd.exe takes at most %d characters", maxCmdLine)
	}
	return full, nil
}

// batchLine returns the line of cmd.exe that runs a batch file with arguments.
func batchLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quoteForBatch(arg)
	}
	return strings.Join(words, " ")
}

// quoteForBatch quotes an argument so that cmd.exe interprets none of it, and the program
// that the batch file starts reads it back.
func quoteForBatch(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\r\n\"%&|<>^(),;=!") {
		return arg
	}
	quoted, backslashes := []byte{'"'}, 0
	for _, c := range []byte(arg) {
		switch c {
		case '"':
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`""`...)
		case '%':
			quoted = append(quoted, "%%cd:~,%"...) // an empty expansion follows it, so it begins no name
		default:
			quoted = append(quoted, c)
		}
		if c == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}

// fitsWindows reports whether text arrives whole in the arguments of a program or a batch file.
func fitsWindows(text string, batch bool) bool {
	// A character may be escaped twice: in a JSON string, and on the command line.
	size := len(text) + 3*(strings.Count(text, `"`)+strings.Count(text, `\`)) + strings.Count(text, "\n")
	if batch {
		return size <= maxCmdLine-optionsSize && !strings.ContainsAny(text, "\r\n\"%!")
	}
	return size <= maxProcessLine-optionsSize
}
