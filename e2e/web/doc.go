// Package web tests the web page in Chromium, with real agents and a scripted model.
package web
