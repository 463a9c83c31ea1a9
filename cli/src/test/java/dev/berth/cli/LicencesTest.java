package dev.berth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The BSD licence asks that a binary which includes a library carry its notice and conditions. */
class LicencesTest {
  @ParameterizedTest
  @CsvSource({
    "antlr4-runtime, The ANTLR Project",
    "protobuf, Google Inc.",
    "re2j, The Go Authors",
    "threeten-extra, Stephen Colebourne"
  })
  void command_carriesTheLicenceOf(String library, String holder) throws IOException {
    try (InputStream text =
        Main.class.getResourceAsStream("/META-INF/licenses/" + library + ".txt")) {
      assertThat(text).isNotNull();
      assertThat(new String(text.readAllBytes(), UTF_8))
          .contains("Copyright", holder, "Redistributions in binary form", "SUCH DAMAGE.");
    }
  }
}
