package dev.berth.kubernetes.internal.cel;

import static com.google.common.base.Preconditions.checkArgument;

import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.util.regex.Pattern;

/** A Kubernetes quantity. Equal amounts are equal however they were written. */
public record Amount(BigDecimal value) implements Comparable<Amount> {
  private static final Pattern SYNTAX =
      Pattern.compile(
          "[+-]?(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d{1,2})?");

  public Amount {
    value = value.stripTrailingZeros();
  }

  /** Throws {@link IllegalArgumentException} for text that is no quantity. */
  public static Amount parse(String text) {
    checkArgument(isValid(text), "\"%s\" is no quantity", text);
    return new Amount(new Quantity(text).getNumericalAmount());
  }

  static boolean isValid(String text) {
    return SYNTAX.matcher(text).matches();
  }

  boolean isInteger() {
    return value.scale() <= 0 && value.toBigInteger().bitLength() < Long.SIZE;
  }

  @Override
  public int compareTo(Amount other) {
    return value.compareTo(other.value);
  }
}
