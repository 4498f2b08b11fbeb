#include "util/export/colours.h"

#include <math.h>

/* In degrees and percent, on a light background. */
struct hsl {
	double hue, saturation, lightness;
};

/* Some viewers of SVG know no hsl(). */
static void spell(struct hsl colour, char hex[static 8])
{
	double lightness = colour.lightness / 100;
	double reach = colour.saturation / 100 * MIN(lightness, 1 - lightness);
	unsigned int rgb = 0;

	for (int channel = 0; channel < 3; channel++) {
		double sector = fmod(12 - 4 * channel + colour.hue / 30, 12);
		double level = lightness - reach * fmax(-1, fmin(fmin(sector - 3, 9 - sector), 1));

		rgb = rgb << 8 | (unsigned int)lround(255 * level);
	}
	snprintf(hex, 8, "#%06x", rgb & 0xffffff);
}

/* On a dark background the same colours are dimmed, and the palest most, lest they glare. */
static struct colours both(struct hsl light)
{
	struct colours colours;

	spell(light, colours.light);
	spell((struct hsl){ light.hue, light.saturation * 0.72,
			    light.saturation < 20 ? light.lightness - 22 :
						    22 + light.lightness * 0.58 },
	      colours.dark);
	return colours;
}

/* Each dso has a hue. Frames differ a little by name, so that neighbours can be told apart. */
struct colours colours__of_frame(const struct flame_frame *frame)
{
	static const int hues[] = { 20, 38, 346, 168, 250, 66, 190, 2 };
	double jitter = (double)(hash__bytes(frame->name, strlen(frame->name)) % 9);
	double hue = hues[frame->dso_rank % ARRAY_SIZE(hues)] + jitter;
	/* Only the oranges and yellows stay easy on the eye when they are strong. */
	double saturation = hue >= 20 && hue < 60 ? 88 : hue > 60 && hue < 200 ? 52 : 72;
	double lightness = hue >= 20 && hue < 200 ? 67 : 73;

	switch (frame->kind) {
	case FLAME_USER:
		return both((struct hsl){ hue, saturation, lightness + jitter });
	case FLAME_INLINED:
		return both((struct hsl){ hue, saturation, lightness + 12 + jitter / 2 });
	case FLAME_LANGUAGE:
		return both((struct hsl){ 105 + 14 * (frame->dso_rank % 4), 48, 67 + jitter });
	case FLAME_KERNEL:
		return both((struct hsl){ 212 + jitter, 78, 74 + jitter });
	default:
		return both((struct hsl){ 220, 12, 83 + jitter / 2 });
	}
}

struct colours colours__of_state(enum lane_state state)
{
	static const struct colours colours[LANE_STATE_COUNT] = {
		[LANE_RUNNING] = { "#4cb57c", "#4cb880" },
		[LANE_RUNNABLE] = { "#f2b13c", "#d9a03a" },
		[LANE_BLOCKED] = { "#c6d2e6", "#66748f" },
		[LANE_OTHER] = { "#5b8def", "#5f8fe8" },
	};

	return colours[state];
}

struct colours colours__of_span(void)
{
	return (struct colours){ "#3446c9", "#a3b1ff" };
}

struct colours colours__of_heap(void)
{
	return (struct colours){ "#1b9aaa", "#4cc3d1" };
}

struct colours colours__of_match(void)
{
	return (struct colours){ "#d97ff0", "#d682ec" };
}

struct colours colours__of_change(int verdict, unsigned int shade)
{
	if (!verdict)
		return both((struct hsl){ 220, 12, 87 });
	return both(
		(struct hsl){ verdict > 0 ? 5 : 212, 86, 84 - 5 * MIN(shade, CHANGE_SHADES - 1) });
}

void colours__write(struct colours colours, const char *key, struct json *json)
{
	json__begin_array(json, key);
	json__string(json, NULL, colours.light);
	json__string(json, NULL, colours.dark);
	json__end_array(json);
}
