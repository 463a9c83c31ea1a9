package dev.berth.core.internal.text;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.text.Normalizer;
import java.util.Collection;
import java.util.Optional;

/** Guesses what a misspelt word was meant to be. */
public final class Spelling {
  private static final int MAX_LENGTH = 256;
  private static final int MAX_LISTED = 24;

  private Spelling() {}

  /** Returns the end of a message: the likely word, or else the choices if they are few. */
  public static String remedy(String word, Collection<String> choices) {
    Optional<String> closest = closest(word, choices);
    if (closest.isPresent()) {
      return "did you mean \"" + closest.get() + "\"?";
    }
    if (choices.isEmpty()) {
      return "there are none here";
    }
    return choices.size() <= MAX_LISTED
        ? "use one of " + String.join(", ", choices)
        : "check the spelling";
  }

  /** Returns the first of the nearest choices, if it is near enough to be a typo. */
  public static Optional<String> closest(String word, Collection<String> choices) {
    if (word.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    String typed = Ascii.toLowerCase(word);
    String best = null;
    int least = Math.max(1, typed.length() / 3) + 1;
    for (String choice : choices) {
      if (Math.abs(choice.length() - typed.length()) >= least) {
        continue;
      }
      int distance = distance(typed, Ascii.toLowerCase(choice));
      if (distance < least) {
        best = choice;
        least = distance;
      }
    }
    return Optional.ofNullable(best);
  }

  /**
   * Returns the choice that differs from the word only in case, width or punctuation. Use this
   * where other words are valid too, so that a near one, as "Mode" is to "Node", is no mistake.
   */
  public static Optional<String> sameLetters(String word, Collection<String> choices) {
    String letters =
        CharMatcher.forPredicate(Character::isLetterOrDigit)
            .retainFrom(Normalizer.normalize(word, Normalizer.Form.NFKC));
    return choices.stream().filter(choice -> Ascii.equalsIgnoreCase(choice, letters)).findFirst();
  }

  /** Counts insertions, deletions, changes and swaps of neighbours. */
  private static int distance(String from, String to) {
    int[][] cost = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int change = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(change, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && from.charAt(i - 1) == to.charAt(j - 2)
            && from.charAt(i - 2) == to.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[from.length()][to.length()];
  }
}
