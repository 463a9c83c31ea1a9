package dev.berth.simulator.replay;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Waiting time by the reason that the dispatcher last gave for it. */
final class ReasonTally {
  private final Map<ReasonCode, Double> millis = new EnumMap<>(ReasonCode.class);
  private final Map<ReasonCode, String> examples = new EnumMap<>(ReasonCode.class);

  void add(Reason reason, long waited) {
    millis.merge(reason.code(), (double) waited, Double::sum);
    examples.putIfAbsent(reason.code(), reason.message());
  }

  /** Percent of all waiting time, the largest first. */
  Map<ReasonCode, Double> shares() {
    double all = millis.values().stream().mapToDouble(Double::doubleValue).sum();
    Map<ReasonCode, Double> shares = new LinkedHashMap<>();
    millis.entrySet().stream()
        .sorted(Map.Entry.<ReasonCode, Double>comparingByValue().reversed())
        .forEach(entry -> shares.put(entry.getKey(), 100 * entry.getValue() / all));
    return Collections.unmodifiableMap(shares);
  }

  Map<ReasonCode, String> examples() {
    return examples;
  }
}
