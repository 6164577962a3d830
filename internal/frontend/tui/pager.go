package tui

// A pager shows some of its lines.
type pager struct {
	lines  []string
	top    int
	follow bool // stay at the end as lines arrive
}

// scrollBy returns how many lines a key moves by, of so many in all.
func scrollBy(key string, page, all int) int {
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
		return -all
	case "end":
		return all
	}
	return 0
}

// scroll moves as a key says. Reaching the end resumes following.
func (p *pager) scroll(key string, height int) {
	if by := scrollBy(key, height, len(p.lines)); by != 0 {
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
