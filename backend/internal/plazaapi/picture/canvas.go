package picture

import (
	"errors"
	"image"
	"image/color"
	"image/draw"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// rgb is an opaque colour, as 0xRRGGBB.
type rgb uint32

func (c rgb) RGBA() (r, g, b, a uint32) {
	return color.RGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 0xff}.RGBA()
}

const (
	ink   rgb = 0x231a14
	cream rgb = 0xfff6e3
	white rgb = 0xffffff
)

var shadow = color.NRGBA{A: 0x38}

type canvas struct {
	*image.RGBA
	label, body, strong, title font.Face
	outline                    vector.Rasterizer
}

func newCanvas(width, height int) (*canvas, error) {
	var failures error
	face := func(file []byte, size float64) (face font.Face) {
		parsed, err := opentype.Parse(file)
		if err == nil {
			face, err = opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72, Hinting: font.HintingFull})
		}
		failures = errors.Join(failures, err)
		return face
	}
	c := &canvas{
		RGBA:  image.NewRGBA(image.Rect(0, 0, width, height)),
		label: face(gobold.TTF, 14), body: face(goregular.TTF, 16), strong: face(gobold.TTF, 16), title: face(gobold.TTF, 22),
	}
	return c, failures
}

// box is a rectangle placed from a point.
func box(from image.Point, x, y, width, height int) image.Rectangle {
	return image.Rect(x, y, x+width, y+height).Add(from)
}

func (c *canvas) fill(area image.Rectangle, paint color.Color) {
	draw.Draw(c.RGBA, area, image.NewUniform(paint), image.Point{}, draw.Over)
}

// shape fills an outline, which trace gives from the area's top left. The area must lie within the canvas.
func (c *canvas) shape(area image.Rectangle, paint color.Color, trace func(path *vector.Rasterizer, width, height float32)) {
	c.outline.Reset(area.Dx(), area.Dy())
	trace(&c.outline, float32(area.Dx()), float32(area.Dy()))
	c.outline.ClosePath()
	c.outline.Draw(c.RGBA, area, image.NewUniform(paint), image.Point{})
}

func (c *canvas) rounded(area image.Rectangle, radius float32, paint color.Color) {
	c.shape(area, paint, func(path *vector.Rasterizer, w, h float32) {
		rx, ry := min(radius, w/2), min(radius, h/2)
		kx, ky := rx*0.448, ry*0.448 // Puts the control points of a quarter ellipse.
		path.MoveTo(rx, 0)
		path.LineTo(w-rx, 0)
		path.CubeTo(w-kx, 0, w, ky, w, ry)
		path.LineTo(w, h-ry)
		path.CubeTo(w, h-ky, w-kx, h, w-rx, h)
		path.LineTo(rx, h)
		path.CubeTo(kx, h, 0, h-ky, 0, h-ry)
		path.LineTo(0, ry)
		path.CubeTo(0, ky, kx, 0, rx, 0)
	})
}

func (c *canvas) oval(area image.Rectangle, paint color.Color) {
	c.rounded(area, float32(max(area.Dx(), area.Dy())), paint)
}

// pointer is a triangle with its tip at the bottom.
func (c *canvas) pointer(area image.Rectangle, paint color.Color) {
	c.shape(area, paint, func(path *vector.Rasterizer, w, h float32) {
		path.MoveTo(0, 0)
		path.LineTo(w, 0)
		path.LineTo(w/2, h)
	})
}

func (c *canvas) write(face font.Face, x, baseline int, text string, paint color.Color) {
	(&font.Drawer{Dst: c.RGBA, Src: image.NewUniform(paint), Face: face, Dot: fixed.P(x, baseline)}).DrawString(text)
}

func (c *canvas) writeCentred(face font.Face, area image.Rectangle, text string, paint color.Color) {
	c.write(face, area.Min.X+(area.Dx()-measure(face, text))/2, area.Min.Y+(area.Dy()+face.Metrics().CapHeight.Round())/2, text, paint)
}

func measure(face font.Face, text string) int {
	return font.MeasureString(face, text).Ceil()
}

// shorten cuts a name to a width. Names are ASCII.
func shorten(face font.Face, name string, width int) string {
	shown := name
	for measure(face, shown) > width && name != "" {
		name = name[:len(name)-1]
		shown = name + "…"
	}
	return shown
}
