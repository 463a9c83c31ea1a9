package dev.berth.testkit;

import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a {@link Host} knows of a gang that has pods. */
final class HostedGang {
  final Gang terms;
  int succeeded;

  /** Whether one of its pods was told to avoid a node. */
  boolean avoiding;

  /** The gangs on whose held room it overran. */
  final Set<String> barredBy = new HashSet<>();

  private final List<HostedPod> pods = new ArrayList<>();
  private @Nullable Gang current;

  HostedGang(Gang terms) {
    this.terms = terms;
  }

  List<HostedPod> pods() {
    return Collections.unmodifiableList(pods);
  }

  void add(HostedPod pod) {
    pods.add(pod);
    current = null;
  }

  void remove(HostedPod pod) {
    pods.remove(pod);
    current = null;
  }

  /** The terms with the members that it has now. */
  Gang current() {
    if (current == null) {
      current = terms.withMembers(pods.stream().map(pod -> pod.member).toList());
    }
    return current;
  }
}
