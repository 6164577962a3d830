package web

import "net/http"

// styleSheets names the files in static/css. A rule of a later one overrides an earlier one's.
var styleSheets = []string{"theme", "controls", "layout", "conversation", "composer", "dialogs", "pages"}

// serveStyles sends the style sheets as one, since each request delays the first paint.
func serveStyles(w http.ResponseWriter, _ *http.Request) {
	var all []byte
	for _, name := range styleSheets {
		sheet, err := static.ReadFile("static/css/" + name + ".css")
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		all = append(all, sheet...)
	}
	w.Header().Set("Content-Type", "text/css; charset=utf-8")
	_, _ = w.Write(all) // the browser may have left
}
