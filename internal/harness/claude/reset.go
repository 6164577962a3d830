package claude

import (
	"strconv"
	"strings"
	"time"
)

// resetTime parses the reset time from a usage limit message, or returns zero. The wording
// is "resets 10am", "resets Jul 18, 12pm (UTC)" or "will reset at 3:30pm (Europe/Paris)".
// It means the next such time, in the local zone if none is named. Old versions end the
// message with a Unix time: "usage limit reached|1750000000".
func resetTime(message string, now time.Time) time.Time {
	if _, epoch, ok := strings.Cut(message, "|"); ok {
		if seconds, err := strconv.ParseInt(epoch, 10, 64); err == nil {
			return time.Unix(seconds, 0)
		}
	}
	_, rest, _ := strings.Cut(strings.ReplaceAll(message, "Reset", "reset"), "reset")
	when, rest := cutTimeOfDay(strings.TrimPrefix(rest, "s"))
	if zone, named := strings.CutPrefix(rest, "("); named {
		zone, _, _ = strings.Cut(zone, ")")
		location, err := time.LoadLocation(zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(location)
	}
	for _, layout := range []string{"3pm", "3:04pm", "Jan 2 3pm", "Jan 2 3:04pm", "Jan 2 2006 3pm", "Jan 2 2006 3:04pm"} {
		t, err := time.ParseInLocation(layout, when, now.Location())
		if err != nil {
			continue
		}
		if t.Year() != 0 {
			return t
		}
		// The message omits the seconds, and may arrive just after the time that it names.
		year, month, date := now.Date()
		years, days, earliest := 0, 1, now.Add(-time.Minute)
		if strings.HasPrefix(layout, "Jan") {
			month, date, years, days, earliest = t.Month(), t.Day(), 1, 0, now.AddDate(0, -1, 0)
		}
		t = time.Date(year, month, date, t.Hour(), t.Minute(), 0, 0, now.Location())
		if t.Before(earliest) {
			return t.AddDate(years, 0, days)
		}
		return t
	}
	return time.Time{}
}

// cutTimeOfDay splits s after its first time of day. The first part is returned in lower
// case, without commas, "at" or "on".
func cutTimeOfDay(s string) (when, rest string) {
	words := strings.Fields(strings.ReplaceAll(s, ",", " "))
	for i, word := range words {
		word = strings.ToLower(strings.TrimRight(word, "."))
		switch {
		case word == "at" || word == "on":
		case word == "am" || word == "pm":
			return strings.TrimSpace(when) + word, strings.Join(words[i+1:], " ")
		case strings.HasSuffix(word, "am") || strings.HasSuffix(word, "pm"):
			return when + word, strings.Join(words[i+1:], " ")
		default:
			when += word + " "
		}
	}
	return "", ""
}
