package dev.berth.testkit.internal.contract;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A rule of the plugin contract that one case shows to be broken. */
final class ContractViolation extends RuntimeException {
  private static final long serialVersionUID = 1;

  enum Rule {
    THROWS(
        "it throws or returns null",
        "Handle such pods and nodes, or return skip() from prepare where it does not apply."),
    RANGE(
        "a score is not a number from 0 to 100",
        "Clamp the score, and mind divisions by zero and nodes that hold more than they have."),
    MAX(
        "max() is false",
        "Return at most 100 and at least the highest score, or do not override it."),
    RANGE_MAX(
        "max(NodeRange) is false",
        "Return at least the score of each node in the range, whichever end of its usage that is."),
    CHOICE(
        "it chooses cards that it may not",
        "Return exactly claim.count() of the candidates from choose."),
    PURITY(
        "it is not pure",
        "Change state in onSubmit alone, share none between instances, and use no clock or chance."),
    SILENT_LEARNING(
        "onSubmit changes its answers and returns false",
        "Return true from onSubmit whenever an answer may have changed."),
    KEY_EQUALS(
        "its key differs for equal pods",
        "Use a value with equals and hashCode as the key: a string, a list or a record, not an array."),
    KEY_NAME(
        "its key holds the pod's name, so nothing would be cached",
        "Put only what it reads in the key, not the whole pod. If it reads the name, declare nothing."),
    KEY_MISSES_POD("its key misses something that it reads from the pod", "Add that to the key."),
    KEY_MISSES_CLUSTER(
        "it reads more of the cluster than it declares",
        "Add what prepare takes from the cluster to the key, or declare Reads.ANYTHING."),
    READS_CLUSTER(
        "it reads more than the node that it is asked about",
        "Read that in prepare and add it to the key, or declare Reads.ANYTHING."),
    READS_USAGE(
        "it declares Reads.NODE_SPEC, but reads what runs",
        "Declare Reads.NODE_STATE, or Reads.ANYTHING if it looks at other nodes' pods too.");

    private final String broken;
    private final String remedy;

    Rule(String broken, String remedy) {
      this.broken = broken;
      this.remedy = remedy;
    }
  }

  private final Rule rule;

  ContractViolation(Rule rule, String evidence) {
    this(rule, evidence, null);
  }

  ContractViolation(Rule rule, String evidence, @Nullable Throwable cause) {
    super(evidence, cause, false, false);
    this.rule = rule;
  }

  /** Whether a simpler case still shows the same fault, and not another. */
  boolean isLike(ContractViolation other) {
    return rule == other.rule && kindOfCause().equals(other.kindOfCause());
  }

  private Optional<Class<?>> kindOfCause() {
    return Optional.ofNullable(getCause()).map(Object::getClass);
  }

  AssertionError report(String subject, ContractCase smallest) {
    return new AssertionError(
        "%s breaks the contract: %s.\n%s.\nSmallest case:\n- %s\n%s"
            .formatted(
                subject,
                rule.broken,
                getMessage(),
                String.join("\n- ", smallest.describe()),
                rule.remedy),
        getCause());
  }
}
