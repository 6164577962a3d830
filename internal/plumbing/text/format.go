package text

import (
	"fmt"
	"strconv"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// Width returns how many terminal columns line needs. line must have no control characters.
func Width(line string) int {
	columns := 0
	for _, r := range line {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// FormatCount abbreviates a number: 950, 12.3k, 4.1M.
func FormatCount(n int64) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return strconv.FormatInt(n, 10)
}

// FormatCost formats an amount in dollars.
func FormatCost(dollars float64) string {
	switch {
	case dollars == 0:
		return "$0.00"
	case dollars < 0.0001:
		return "<$0.0001"
	case dollars < 0.1:
		return fmt.Sprintf("$%.4f", dollars)
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// FormatTime formats t in local time: only the time if t is today, the month, day and time
// if it is in this year, and otherwise only the date.
func FormatTime(t time.Time) string {
	switch t, now := t.Local(), time.Now(); {
	case t.Year() != now.Year():
		return t.Format(time.DateOnly)
	case t.YearDay() != now.YearDay():
		return t.Format("01-02 15:04")
	default:
		return t.Format("15:04")
	}
}
