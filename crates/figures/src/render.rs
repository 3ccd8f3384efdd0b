//! From the drawing to its files.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Font, FontData, FontKey};

use crate::size::pixels_per_inch;
use crate::{Error, Figure, PrintSize};

/// The least resolution of the PNG of a figure for print, in dots per inch.
const PRINT_RESOLUTION: f64 = 300.0;

/// A drawn figure.
#[derive(Clone, Debug)]
pub struct Image {
    /// As plotters drew it.
    pub svg: String,
    /// The same drawing in pixels. Plotters' own bitmaps have no smoothing.
    pub png: Vec<u8>,
    /// The same as vectors, with the font embedded.
    pub pdf: Vec<u8>,
}

/// The one font, whatever the machine has installed.
struct DejaVu;

impl usvg::FontResolver for DejaVu {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

impl Figure {
    /// Draws the figure.
    pub fn render(&self) -> Result<Image, Error> {
        self.size.map_or(Ok(()), PrintSize::check)?;
        // Mitred joins would throw spikes from the sharp turns of a noisy line.
        let mut svg = self.svg()?.replacen("<svg ", "<svg stroke-linejoin=\"round\" ", 1);
        let density =
            pixels_per_inch(self.size.map_or(PrintSize::FONT_SIZE, |size| size.font_size));
        let zoom = self.size.map_or(1.0, |_| (PRINT_RESOLUTION / density).ceil());
        let (png, pdf) = (png(&svg, zoom as u32)?, pdf(&svg, density as f32)?);
        if let Some(size @ PrintSize { width, height, .. }) = self.size {
            let (across, down) = size.pixels();
            let in_pixels = format!("width=\"{across}\" height=\"{down}\"");
            svg =
                svg.replacen(&in_pixels, &format!("width=\"{width}mm\" height=\"{height}mm\""), 1);
        }
        Ok(Image { svg, png, pdf })
    }
}

fn png(svg: &str, zoom: u32) -> Result<Vec<u8>, Error> {
    let resolvers = usvg::Resolvers { font: &DejaVu, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &Default::default(), &resolvers).map_err(Error::of)?;
    let size = tree.size().to_int_size();
    let mut pixels = Pixmap::new(zoom * size.width(), zoom * size.height())
        .ok_or(Error::of("it is too large"))?;
    resvg::render(&tree, Transform::from_scale(zoom as f32, zoom as f32), &mut pixels.as_mut());
    pixels.encode_png().map_err(Error::of)
}

fn pdf(svg: &str, dpi: f32) -> Result<Vec<u8>, Error> {
    let mut options = svg2pdf::usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().into());
    let tree = svg2pdf::usvg::Tree::from_str(svg, &options).map_err(Error::of)?;
    svg2pdf::to_pdf(&tree, Default::default(), svg2pdf::PageOptions { dpi }).map_err(Error::of)
}

#[cfg(test)]
mod tests {
    use crate::{Axis, Colour, Figure, Mark, Panel, Stroke};

    fn draw(y: Axis, values: &[f64]) -> String {
        let points: Vec<_> = (0..).map(f64::from).zip(values.iter().copied()).collect();
        let triples: Vec<_> = points.iter().map(|&(x, y)| (x, y, y)).collect();
        let panel = |mark| {
            Panel::new("<script>\u{1}", Axis::linear("x"), y.clone()).with(
                "a & b",
                Colour::BLUE,
                mark,
            )
        };
        let marks = [
            Mark::Line(points, Stroke::Dashed),
            Mark::Box(0.0, values.to_vec()),
            Mark::Band(triples.clone()),
            Mark::Map(triples, y.clone()),
        ];
        let image = Figure::new(2, marks.map(panel).into()).render().unwrap();
        assert!(image.png.starts_with(b"\x89PNG") && !image.svg.contains("NaN"));
        image.svg
    }

    #[test]
    fn awkward_values_are_drawn_or_counted() {
        assert!(
            draw(Axis::log("y"), &[0.0, 1.0, f64::NAN, 10.0]).contains("2 left out: not positive")
        );
        assert!(
            draw(Axis::linear("y"), &[f64::INFINITY, 1e299, -1e299])
                .contains("1 left out: not finite")
        );
        for values in [&[][..], &[3.0], &[3.0; 5], &[1e-299, 1e299]] {
            assert!(!draw(Axis::log("y"), values).contains("left out"));
            assert!(!draw(Axis::linear("y"), values).contains("left out"));
        }
    }

    #[test]
    fn a_chosen_size_is_that_of_the_page() {
        let line = Mark::Line(vec![(0.0, 1.0), (1.0, 2.0)], Stroke::Marked);
        let panel =
            Panel::new("", Axis::linear("x"), Axis::linear("y")).with("a", Colour::BLUE, line);
        let size = Some(crate::PrintSize { width: 127.0, height: 63.5, font_size: 9.0 });
        let image = Figure { size, ..Figure::new(1, vec![panel.clone()]) }.render().unwrap();
        assert!(image.svg.contains(r#"width="127mm" height="63.5mm""#));
        let pdf = String::from_utf8_lossy(&image.pdf);
        let page = pdf.split("/MediaBox [0 0 ").nth(1).unwrap().split([' ', ']']);
        for (found, points) in page.zip([360.0, 180.0]) {
            assert!((found.parse::<f64>().unwrap() - points).abs() < 0.25, "{found}");
        }
        assert!(pdf.contains("/FontFile2"));
        let crowded = Figure { size, ..Figure::new(4, vec![panel; 4]) }.render();
        assert!(crowded.unwrap_err().to_string().contains("do not fit"));
    }

    #[test]
    fn text_stays_text() {
        let svg = draw(Axis::linear("y"), &[1.0]);
        assert!(svg.contains("&lt;script&gt;") && svg.contains("a &amp; b"));
    }
}
