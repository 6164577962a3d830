package harness

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // messages name zones, and Windows and small containers have no list of them
)

// resetPatterns match the parts of a message that say when a limit resets.
var resetPatterns = sync.OnceValue(func() (p struct{ epoch, intro, span, date, clock, zone *regexp.Regexp }) {
	p.epoch = regexp.MustCompile(`\|(\d{10})$`)
	p.intro = regexp.MustCompile(`(?i)(?:resets?|try again|retry|regain access|将在)\s*(?:(?:at|on|in|after)\s+)?`)
	p.span = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?:,? and |,? )?`)
	p.date = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d)(:\d\d)?(?:\.\d+)?`)
	p.clock = regexp.MustCompile(`(?i)^(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap]m)?`)
	p.zone = regexp.MustCompile(`^ ?\(?(?:(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?|(Z|UTC|GMT)\b|([A-Z]\w+/[\w/+-]+|[A-Z]{1,4}T\b))`)
	return p
})

// resetTime returns the time at which a message says that a limit resets. It returns zero
// if there is none, or if its zone is unknown.
func resetTime(message string, now time.Time) time.Time {
	if match := resetPatterns().epoch.FindStringSubmatch(message); match != nil {
		return time.Unix(int64(number(match[1])), 0)
	}
	for _, intro := range resetPatterns().intro.FindAllStringIndex(message, -1) {
		rest := message[intro[1]:]
		for _, at := range []time.Time{parseSpan(rest, now), parseDate(rest, unnamedZone(message)), parseClock(rest, now)} {
			if !at.IsZero() {
				return at
			}
		}
	}
	return time.Time{}
}

// unnamedZone returns the zone of a provider's date that names none, or nil if that is
// unknown. GLM writes Beijing time, wherever the user is.
func unnamedZone(message string) *time.Location {
	if strings.Contains(message, "Your limit will reset at") || strings.Contains(message, "限额将在") {
		return time.FixedZone("", 8*3600)
	}
	return nil
}

// parseSpan parses a wait such as "44m10.2s" or "2 days 3 hours".
func parseSpan(s string, now time.Time) time.Time {
	units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	var wait time.Duration
	for match := resetPatterns().span.FindStringSubmatch(s); match != nil; match = resetPatterns().span.FindStringSubmatch(s) {
		count, _ := strconv.ParseFloat(match[1], 64)
		wait += time.Duration(count * float64(units[match[2]]))
		s = s[len(match[0]):]
	}
	if wait <= 0 || strings.HasPrefix(s, "onth") { // "1 month" is not "1 m"
		return time.Time{}
	}
	return now.Add(wait)
}

// parseDate parses "2026-05-15T15:00:00Z" or "2026-09-01 at 00:00 UTC".
func parseDate(s string, unnamed *time.Location) time.Time {
	match := resetPatterns().date.FindStringSubmatch(s)
	if match == nil {
		return time.Time{}
	}
	zone := parseZone(s[len(match[0]):], unnamed)
	if zone == nil {
		return time.Time{}
	}
	at, err := time.ParseInLocation("2006-01-02 15:04", match[1]+" "+match[2], zone)
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Duration(number(strings.TrimPrefix(match[3], ":"))) * time.Second)
}

// parseClock parses "10am", "Jul 18, 12pm (UTC)" or "Dec 28th, 2026 4:37 AM" as the next
// such time. The harnesses write these themselves, so the default zone is the local one.
func parseClock(s string, now time.Time) time.Time {
	match := resetPatterns().clock.FindStringSubmatch(s)
	if match == nil || match[5]+match[6] == "" {
		return time.Time{}
	}
	zone, hour, minute := parseZone(s[len(match[0]):], now.Location()), number(match[4]), number(match[5])
	if zone == nil || hour > 23 || minute > 59 {
		return time.Time{}
	}
	switch strings.ToLower(match[6]) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	year, month, day := now.In(zone).Date()
	if match[1] == "" {
		// The message omits the seconds, and may arrive just after the time that it names.
		if time.Date(year, month, day, hour, minute, 0, 0, zone).Before(now.Add(-time.Minute)) {
			day++
		}
		return time.Date(year, month, day, hour, minute, 0, 0, zone)
	}
	date, err := time.Parse("Jan 2", match[1]+" "+match[2])
	if err != nil {
		return time.Time{}
	}
	if match[3] != "" {
		year = number(match[3])
	} else if time.Date(year, date.Month(), date.Day(), hour, minute, 0, 0, zone).Before(now.AddDate(0, -1, 0)) {
		year++
	}
	return time.Date(year, date.Month(), date.Day(), hour, minute, 0, 0, zone)
}

// parseZone returns the zone that s starts with, or unnamed if there is none. It returns
// nil for a name that it does not know, or an ambiguous one such as CST.
func parseZone(s string, unnamed *time.Location) *time.Location {
	match := resetPatterns().zone.FindStringSubmatch(s)
	switch {
	case match == nil:
		return unnamed
	case match[1] != "":
		return time.FixedZone("", number(match[1]+"1")*(number(match[2])*3600+number(match[3])*60))
	case match[4] != "":
		return time.UTC
	case !strings.Contains(match[5], "/"):
		return nil
	}
	zone, _ := time.LoadLocation(match[5])
	return zone
}

// number returns the value of digits, or zero if there are none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
