package dev.berth.testkit;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;

/**
 * A part of the soak that {@code -Dsoak.without=devices,orders} leaves out, to narrow a failure
 * down.
 */
enum SoakFeature {
  DEVICES,
  EXCLUSIVE,
  MODELS,
  USERS,
  ORDERS,
  HALF_LIFE,
  FAIR_SHARE,
  SHARERS,
  MAINTENANCE,
  ENFORCED_BUDGETS,
  CALLED_OFF;

  private static final List<SoakFeature> OFF =
      Splitter.on(',')
          .omitEmptyStrings()
          .splitToStream(System.getProperty("soak.without", ""))
          .map(name -> valueOf(name.toUpperCase(Locale.ROOT)))
          .toList();

  boolean isOn() {
    return !OFF.contains(this);
  }

  static boolean allAreOn() {
    return OFF.isEmpty();
  }
}
