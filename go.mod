module handoff

go 1.26.8

require (
	github.com/go-json-experiment/json v1.27.2
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.44.0
)
