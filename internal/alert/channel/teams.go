package channel

import (
	"time"

	"github.com/contractd/contractd/internal/alert"
)

// maxTeamsMessage leaves a margin under Teams' limit of about 28 KB.
const maxTeamsMessage = 24_000

// Teams configures a channel that posts an Adaptive Card to a Workflows webhook.
func Teams(settings alert.Settings) *alert.Channel {
	address := ReadURL(settings.Require("url", "give the workflow's address"), settings.Secret)
	c := newChat("teams", address, maxTeamsMessage, teamsBody)
	// A workflow may post 25 cards in five minutes, and its webhook accepts more without saying so.
	c.MinInterval = 15 * time.Second
	c.Burst = 4
	return c
}

func teamsBody(c card) any {
	title := object{"text": oneLine(c.title), "weight": "Bolder", "size": "Medium", "color": teamsColor(c.tone)}
	body := []object{teamsBlock(title)}
	for _, f := range c.facts {
		body = append(body, teamsBlock(object{"text": f.name + ": ", "weight": "Bolder"}, object{"text": f.value}))
	}
	for _, item := range c.items {
		body = append(body, teamsBlock(object{"text": item.text}))
		if item.query != "" {
			body = append(body, teamsBlock(object{"text": item.query, "fontType": "Monospace", "size": "Small"}))
		}
	}
	if c.footer != "" {
		body = append(body, teamsBlock(object{"text": c.footer, "isSubtle": true, "size": "Small"}))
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

// teamsBlock makes a paragraph of TextRuns. A TextBlock or a FactSet would read Markdown in the data.
func teamsBlock(runs ...object) object {
	for _, run := range runs {
		run["type"] = "TextRun"
	}
	return object{"type": "RichTextBlock", "inlines": runs}
}

func teamsColor(t tone) string {
	switch t {
	case toneBad:
		return "Attention"
	case toneWarning:
		return "Warning"
	default:
		return "Good"
	}
}
