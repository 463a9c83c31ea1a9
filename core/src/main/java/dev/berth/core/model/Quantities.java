package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Kubernetes' spellings of amounts. */
final class Quantities {
  private static final Pattern QUANTITY =
      Pattern.compile(
          "([+-]?(?:\\d+\\.?\\d*|\\.\\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\\d{1,3}))?");
  private static final String BINARY = "KMGTPE";
  private static final String DECIMAL = "num kMGTPE";
  private static final int MAX_LENGTH = 64;
  private static final int MAX_PLAIN_DIGITS = 15;

  /** Kubernetes itself prints 1.2Gi as 1288490188800m, so only amounts below this are slips. */
  private static final BigDecimal LEAST_ROUNDED_BYTES = BigDecimal.valueOf(1 << 20);

  /** What an amount counts. */
  enum Unit {
    THOUSANDTHS,
    BYTES,
    PIECES
  }

  private Quantities() {}

  /** Reads a quantity as Kubernetes does. */
  static long parse(String resource, String text, Unit unit) {
    return parse(resource, text, unit, false);
  }

  /** Like {@link #parse}, but refuses what a programmer cannot have meant. */
  static long parseStrictly(String resource, String text, Unit unit) {
    return parse(resource, text, unit, true);
  }

  private static long parse(String resource, String text, Unit unit, boolean strict) {
    boolean inThousandths = unit == Unit.THOUSANDTHS;
    long plain = plainDigits(text);
    if (plain >= 0) {
      return inThousandths ? plain * 1000 : plain;
    }
    checkArgument(
        text.length() <= MAX_LENGTH,
        "%s has %s characters; a quantity has at most %s",
        resource,
        text.length(),
        MAX_LENGTH);
    Matcher parts = QUANTITY.matcher(text.strip());
    checkArgument(
        parts.matches(),
        "%s is \"%s\"; write a number with an optional suffix, such as 2, 0.5, 500m, 4G or 4Gi",
        resource,
        text);
    BigDecimal value = new BigDecimal(parts.group(1)).multiply(multiplier(parts));
    checkArgument(value.signum() >= 0, "%s is %s; use zero or more", resource, text);
    if (strict && unit == Unit.BYTES) {
      checkBytes(resource, parts, value);
    }
    checkArgument(
        !strict || unit != Unit.PIECES || isWhole(value),
        "%s is \"%s\", but it cannot be divided; use a whole number",
        resource,
        text);
    value = value.scaleByPowerOfTen(inThousandths ? 3 : 0).setScale(0, RoundingMode.CEILING);
    checkArgument(
        value.compareTo(BigDecimal.valueOf(Resources.MAX)) <= 0,
        "%s is %s, which is too large; use at most %s",
        resource,
        text,
        inThousandths ? "4P" : "4E");
    return value.longValueExact();
  }

  /** 1.1Gi has a fraction of a byte too, but says what is meant. 512m and 1.5 do not. */
  private static void checkBytes(String resource, Matcher parts, BigDecimal bytes) {
    int scale = multiplier(parts).compareTo(BigDecimal.ONE);
    boolean milli = scale < 0 && parts.group(3) != null;
    boolean slip = milli ? bytes.signum() > 0 : scale <= 0 && !isWhole(bytes);
    if (slip && bytes.compareTo(LEAST_ROUNDED_BYTES) < 0) {
      throw new IllegalArgumentException(
          "%s is \"%s\", which means %s bytes; write %s%s, or a whole number of bytes"
              .formatted(
                  resource,
                  parts.group(),
                  bytes.stripTrailingZeros().toPlainString(),
                  parts.group(1),
                  milli ? "Mi" : "Gi"));
    }
  }

  private static boolean isWhole(BigDecimal value) {
    return value.stripTrailingZeros().scale() <= 0;
  }

  /** The commonest spelling needs no regular expression. Returns -1 for any other. */
  private static long plainDigits(String text) {
    if (text.isEmpty() || text.length() > MAX_PLAIN_DIGITS) {
      return -1;
    }
    long value = 0;
    for (int i = 0; i < text.length(); i++) {
      int digit = text.charAt(i) - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      value = value * 10 + digit;
    }
    return value;
  }

  private static BigDecimal multiplier(Matcher parts) {
    if (parts.group(2) != null) {
      return BigDecimal.valueOf(1L << (10 * (BINARY.indexOf(parts.group(2)) + 1)));
    }
    if (parts.group(3) != null) {
      return BigDecimal.ONE.scaleByPowerOfTen(3 * DECIMAL.indexOf(parts.group(3)) - 9);
    }
    String exponent = parts.group(4);
    return BigDecimal.ONE.scaleByPowerOfTen(exponent == null ? 0 : Integer.parseInt(exponent));
  }

  static String thousandths(long amount) {
    return BigDecimal.valueOf(amount, 3).stripTrailingZeros().toPlainString();
  }

  static String bytes(long amount) {
    if (amount == 0) {
      return "0";
    }
    int binary = Math.min(Long.numberOfTrailingZeros(amount) / 10, BINARY.length());
    long rest = amount;
    int decimal = 0;
    for (; rest % 1000 == 0; rest /= 1000) {
      decimal++;
    }
    if (decimal > binary) {
      return rest + DECIMAL.substring(decimal + 3, decimal + 4);
    }
    return binary == 0
        ? Long.toString(amount)
        : (amount >> (10 * binary)) + BINARY.substring(binary - 1, binary) + "i";
  }
}
