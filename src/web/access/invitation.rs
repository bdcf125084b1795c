//! The link that pairs a phone, and its QR code.

use qrcode::render::unicode::Dense1x2;
use qrcode::{Color, EcLevel, QrCode};

use super::{Door, PAIRING_PATH, Secret};

/// The blank border that scanners need, in modules.
const QUIET_ZONE: usize = 4;

pub struct Invitation {
    pub url: String,
    /// The SHA-256 of the certificate, which the phone's browser can show too.
    pub fingerprint: String,
    code: QrCode,
}

impl Invitation {
    pub(in crate::web) fn new(door: &Door, ticket: &Secret) -> Self {
        let url = format!("{}{PAIRING_PATH}?code={}", door.origin(), ticket.reveal());
        let code = QrCode::with_error_correction_level(&url, EcLevel::L)
            .expect("an address and a ticket fit in a QR code");
        Self { url, fingerprint: door.fingerprint.clone().unwrap_or_default(), code }
    }

    /// In block characters, to be shown dark on light.
    pub fn as_text(&self) -> String {
        self.code.render::<Dense1x2>().build()
    }

    pub(in crate::web) fn side(&self) -> usize {
        self.code.width() + 2 * QUIET_ZONE
    }

    /// The dark modules, for an SVG that is [`Self::side`] units wide.
    pub(in crate::web) fn as_path(&self) -> String {
        let (width, colors) = (self.code.width(), self.code.to_colors());
        let dark = (0..colors.len()).filter(|&index| colors[index] == Color::Dark);
        dark.map(|index| (index % width + QUIET_ZONE, index / width + QUIET_ZONE))
            .map(|(x, y)| format!("M{x} {y}h1v1h-1z"))
            .collect()
    }
}
