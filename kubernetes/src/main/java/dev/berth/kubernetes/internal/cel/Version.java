package dev.berth.kubernetes.internal.cel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A semantic version, without its build, which has no part in comparisons. */
public record Version(long major, long minor, long patch, List<String> preRelease)
    implements Comparable<Version> {
  private static final String NUMBER = "(0|[1-9]\\d{0,17})";
  private static final Pattern SYNTAX =
      Pattern.compile(
          String.join("\\.", NUMBER, NUMBER, NUMBER)
              + "(?:-([0-9A-Za-z.-]+))?(?:\\+[0-9A-Za-z.-]+)?");
  private static final Pattern LOOSE =
      Pattern.compile("v?0*(\\d+)(?:\\.0*(\\d+))?(?:\\.0*(\\d+)(.*))?");
  private static final Comparator<Version> ORDER =
      Comparator.comparingLong(Version::major)
          .thenComparingLong(Version::minor)
          .thenComparingLong(Version::patch)
          .thenComparing(version -> version.preRelease.isEmpty())
          .thenComparing(Version::preRelease, Comparators.lexicographical(Version::compareParts));

  /** Throws {@link IllegalArgumentException} for text that is no version. */
  public static Version parse(String text) {
    Matcher parts = SYNTAX.matcher(text);
    checkArgument(parts.matches(), "\"%s\" is no semantic version", text);
    return new Version(
        Long.parseLong(parts.group(1)),
        Long.parseLong(parts.group(2)),
        Long.parseLong(parts.group(3)),
        parts.group(4) == null ? List.of() : Splitter.on('.').splitToList(parts.group(4)));
  }

  static boolean isValid(String text) {
    return SYNTAX.matcher(text).matches();
  }

  /** Drops a leading v and leading zeros, and fills in a minor and a patch. */
  static String normalized(String text) {
    Matcher parts = LOOSE.matcher(text);
    return !parts.matches()
        ? text
        : parts.group(1)
            + "."
            + (parts.group(2) == null ? "0" : parts.group(2))
            + "."
            + (parts.group(3) == null ? "0" : parts.group(3) + parts.group(4));
  }

  private static int compareParts(String one, String other) {
    if (isNumber(one) != isNumber(other)) {
      return isNumber(one) ? -1 : 1;
    }
    return isNumber(one)
        ? new BigInteger(one).compareTo(new BigInteger(other))
        : one.compareTo(other);
  }

  private static boolean isNumber(String part) {
    return !part.isEmpty() && CharMatcher.inRange('0', '9').matchesAllOf(part);
  }

  @Override
  public int compareTo(Version other) {
    return ORDER.compare(this, other);
  }
}
