package dev.berth.kubernetes.internal.dump;

import java.io.IOException;
import java.io.InputStream;

/** Counts a file's bytes, and stops a parser before one long token fills the heap. */
final class MeteredInput extends InputStream {
  /** The API server takes objects of up to 3 MiB, and kubectl indents them. */
  private static final int MAX_OBJECT_MIB = 8;

  /** The object that is being read is past the limit. */
  static final class TooLarge extends IOException {
    private static final long serialVersionUID = 1;

    TooLarge() {
      super("an object is too large; the limit is " + MAX_OBJECT_MIB + " MiB");
    }
  }

  private final InputStream in;
  private long total;
  private long objectStart;

  MeteredInput(InputStream in) {
    this.in = in;
  }

  long total() {
    return total;
  }

  /** The parser reads ahead, so the limit is exact only to within its buffer. */
  void startObject() {
    objectStart = total;
  }

  @Override
  public int read() throws IOException {
    int next = in.read();
    count(next < 0 ? 0 : 1);
    return next;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int read = in.read(bytes, offset, length);
    count(Math.max(0, read));
    return read;
  }

  private void count(int bytes) throws TooLarge {
    total += bytes;
    if (total - objectStart > (long) MAX_OBJECT_MIB << 20) {
      throw new TooLarge();
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
