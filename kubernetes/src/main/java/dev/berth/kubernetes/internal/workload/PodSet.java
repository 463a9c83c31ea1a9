package dev.berth.kubernetes.internal.workload;

import tools.jackson.databind.JsonNode;

/**
 * Pods that a controller makes from one template.
 *
 * @param role empty if the gang has no roles
 * @param count how many it makes at once
 * @param minimum how many of them the gang needs
 * @param succeeded how many of that minimum have succeeded, and will not be made again
 */
public record PodSet(
    String role,
    JsonNode template,
    int count,
    int minimum,
    int succeeded,
    Stage stage,
    Ranks ranks) {
  /**
   * When the pods are made.
   *
   * @param round those of a round are made only after some of the round before have ended
   * @param late whether they are made only once others of their round run
   * @param awaited whether a later round waits for their end
   */
  public record Stage(int round, boolean late, boolean awaited) {
    public static final Stage AT_ONCE = new Stage(0, false, false);
    static final Stage LATE = new Stage(0, true, false);
  }

  /**
   * How the pods are numbered.
   *
   * @param unit how many make up one Job, Ray replica or subgroup; 0 if there are no such units
   * @param whole whether a unit is of no use until all its pods run
   * @param firstRank the rank of its first pod in a group that it shares with other roles
   * @param firstIndex the index that the controller gives that pod
   */
  public record Ranks(int unit, boolean whole, int firstRank, int firstIndex) {
    static final Ranks PLAIN = new Ranks(0, false, 0, 0);
  }

  static PodSet of(String role, JsonNode template, int count) {
    return new PodSet(role, template, count, count, 0, Stage.AT_ONCE, Ranks.PLAIN);
  }

  PodSet needing(int least) {
    return new PodSet(role, template, count, Math.min(count, least), succeeded, stage, ranks);
  }

  PodSet withSucceeded(int done) {
    return new PodSet(role, template, count, minimum, Math.min(minimum, done), stage, ranks);
  }

  PodSet in(Stage when) {
    return new PodSet(role, template, count, minimum, succeeded, when, ranks);
  }

  PodSet ranked(Ranks numbering) {
    return new PodSet(role, template, count, minimum, succeeded, stage, numbering);
  }

  /** Returns an annotation of the template, or empty text. */
  public String annotation(String key) {
    return Values.annotation(template, key);
  }
}
