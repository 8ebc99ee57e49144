package channel

import (
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// teamsMessage leaves a margin under Teams' limit of about 28 KB.
const teamsMessage = 24_000

// Teams configures a channel that posts an Adaptive Card to a Workflows webhook.
func Teams(settings alert.Settings) *alert.Channel {
	c := chat(ReadURL(settings.Require("url", "give the workflow's address"), settings.Secret), teamsMessage, teamsBody)
	c.Pace = 250 * time.Millisecond
	return c
}

func teamsBody(c card) any {
	var body []object
	// TextBlock and FactSet would read Markdown in the data. A TextRun doesn't.
	add := func(runs ...object) {
		for _, run := range runs {
			run["type"] = "TextRun"
		}
		body = append(body, object{"type": "RichTextBlock", "inlines": runs})
	}
	add(object{"text": oneLine(c.title), "weight": "Bolder", "size": "Medium", "color": []string{"Attention", "Warning", "Good"}[c.tone]})
	for _, f := range c.facts {
		add(object{"text": f.name + ": ", "weight": "Bolder"}, object{"text": f.value})
	}
	for _, item := range c.items {
		if add(object{"text": item.text}); item.query != "" {
			add(object{"text": item.query, "fontType": "Monospace", "size": "Small"})
		}
	}
	if c.footer != "" {
		add(object{"text": c.footer, "isSubtle": true, "size": "Small"})
	}
	content := object{"type": "AdaptiveCard", "version": "1.2", "body": body, "msteams": object{"width": "Full"}}
	if c.link != "" {
		content["actions"] = []object{{"type": "Action.OpenUrl", "title": linkLabel, "url": c.link}}
	}
	return object{"type": "message", "attachments": []object{{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"content":     content,
	}}}
}
