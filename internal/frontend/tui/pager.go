package tui

// A pager shows the part of its lines that fits on the screen, and scrolls.
type pager struct {
	lines  []string
	top    int
	follow bool // stay at the end as lines arrive
}

// scrollDistance returns how many lines a key scrolls by. It is negative for up.
func scrollDistance(key string, page, total int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup":
		return -page
	case "pgdown", "space":
		return page
	case "home":
		return -total
	case "end":
		return total
	}
	return 0
}

// scroll handles a scrolling key. Scrolling down to the end turns follow on again.
func (p *pager) scroll(key string, height int) {
	if by := scrollDistance(key, height, len(p.lines)); by != 0 {
		end := max(0, len(p.lines)-height)
		p.top = min(max(p.first(height)+by, 0), end)
		p.follow = p.top == end && by > 0
	}
}

func (p *pager) first(height int) int {
	end := max(0, len(p.lines)-height)
	if p.follow {
		return end
	}
	return min(p.top, end)
}

func (p *pager) view(height int) []string {
	first := p.first(height)
	return p.lines[first:min(len(p.lines), first+max(height, 0))]
}
