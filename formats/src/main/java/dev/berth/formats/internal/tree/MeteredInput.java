package dev.berth.formats.internal.tree;

import java.io.FilterInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Counts a file's bytes, and stops a parser before one long token fills the heap. */
final class MeteredInput extends FilterInputStream {
  /** Kubernetes takes objects of up to 3 MiB, and kubectl indents them. */
  private static final int MAX_MEBIBYTES = 8;

  private String part = "the file";
  private long partStart;
  private long total;

  MeteredInput(Path file) throws IOException {
    super(Files.newInputStream(file));
  }

  long total() {
    return total;
  }

  /** Applies the limit to what follows. The parser reads ahead, so this is not exact. */
  void startObject() {
    part = "an object";
    partStart = total;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int read = in.read(bytes, offset, length);
    total += Math.max(0, read);
    if (total - partStart > MAX_MEBIBYTES << 20) {
      throw new IOException(part + " is too large; the limit is " + MAX_MEBIBYTES + " MiB");
    }
    return read;
  }
}
