package dev.berth.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;

/** What to send back for one HTTP request. Immutable, and so thread-safe. */
public final class Reply {
  private final int status;
  private final String contentType;
  private final byte[] body;

  Reply(int status, String contentType, byte[] body) {
    this.status = status;
    this.contentType = contentType;
    this.body = body;
  }

  /** The HTTP status code. A verb that fails says so in the body of a 200. */
  public int status() {
    return status;
  }

  /** The value of the {@code Content-Type} header. */
  public String contentType() {
    return contentType;
  }

  /** The body's length in bytes, for the {@code Content-Length} header. */
  public int length() {
    return body.length;
  }

  /** Writes the body, and leaves the stream open. */
  public void writeTo(OutputStream out) throws IOException {
    out.write(body);
  }

  /** Returns the body as text. Each call decodes it again; {@link #writeTo} copies nothing. */
  public String text() {
    return new String(body, UTF_8);
  }

  @Override
  public String toString() {
    return status + " " + text();
  }
}
